from pathlib import Path

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from common.errors import Forbidden
from common.text import count
from console import uploads
from console.pages import Request, signed_in
from console.views import uploading
from watchdesk.config.applying import load_assets
from watchdesk.config.reading import read_assets


@require_POST
@signed_in
def upload_assets(request: Request) -> HttpResponse:
    if not request.user.is_superuser:
        raise Forbidden("Assets serve every queue, so only an administrator may load them.")
    return uploading.load(request, _assets)


def _assets(request: Request, path: Path) -> list[str]:
    encoding, _, sheet = uploads.options(request)
    changes, skipped = load_assets(read_assets(path, encoding, sheet), actor=request.user)
    left = [f"Left as the config file declares them: {', '.join(skipped)}."] if skipped else []
    return [f"Added or changed {count(len(changes), 'asset')}.", *left]
