from django.http import StreamingHttpResponse
from ninja import Query, Router

from accounts.tokens import TokenRequest
from common.api import require_known_parameters
from console.exports import files
from console.exports.asking import CasesQuery, Period, TrailQuery

router = Router(tags=["exports"])


@router.get("/exports/cases")
def export_cases(request: TokenRequest, query: Query[CasesQuery]) -> StreamingHttpResponse:
    """Those that started from `since` to `until`, which are days in UTC."""
    require_known_parameters(request, query)
    return files.cases(request.auth, query).response()


@router.get("/exports/trail")
def export_trail(request: TokenRequest, query: Query[TrailQuery]) -> StreamingHttpResponse:
    require_known_parameters(request, query)
    return files.entries(request.auth, query).response()


@router.get("/exports/pack")
def export_pack(request: TokenRequest, query: Query[Period]) -> StreamingHttpResponse:
    """A zip file, for auditors and supervisors."""
    require_known_parameters(request, query)
    return files.pack(request.auth, query).response()
