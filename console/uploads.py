"""A file that a person sends from the browser."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django import forms
from django.conf import settings
from django.utils.translation import gettext, gettext_lazy

from common.errors import Invalid, Refusal, TooLarge
from common.text import storable
from console.pages import Request, number
from triage.intake import bodies
from triage.intake.times import DateOrder

ENCODINGS = ("cp1252", "utf-16", "cp1250", "cp1251", "mac-roman", "shift-jis", "gb18030")


class FileOptions(forms.Form):
    """Named as the commands name them, since a refusal does so."""

    dates = forms.ChoiceField(
        label="--dates",
        help_text=gettext_lazy("How to read 03/04/2026."),
        choices=[
            ("", gettext_lazy("as the file shows")),
            *((each.value, each.value) for each in DateOrder),
        ],
        required=False,
    )
    encoding = forms.ChoiceField(
        label="--encoding", choices=[("", "UTF-8"), *((e, e) for e in ENCODINGS)], required=False
    )
    sheet = forms.CharField(
        label="--sheet",
        help_text=gettext_lazy("Of a workbook with several tables."),
        required=False,
    )


def options(request: Request) -> tuple[str | None, DateOrder | None, str | None]:
    form = FileOptions(request.POST)
    if not form.is_valid():
        raise Invalid(
            gettext("{errors}: choose from the list.").format(errors=", ".join(form.errors))
        )
    given = form.cleaned_data
    return (
        given["encoding"] or None,
        DateOrder(given["dates"]) if given["dates"] else None,
        given["sheet"] or None,
    )


def check_size(request: Request) -> None:
    """The server reads no further, so a larger file would arrive cut short."""
    limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if (number(str(request.META.get("CONTENT_LENGTH"))) or 0) > limit:
        raise TooLarge(
            gettext("An upload may be {limit} MB. Load a larger file by command.").format(
                limit=limit // 2**20
            )
        )


@contextmanager
def saved(request: Request) -> Iterator[Path]:
    """Under its own name, which says how it is read and is all that a refusal shows of its path."""
    check_size(request)
    if (upload := request.FILES.get("file")) is None:
        raise Invalid(gettext("Choose a file."))
    name = storable(upload.name or "").encode()[-200:].decode(errors="ignore")
    content = bodies.unpacked(upload.read(), settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
    if not content.startswith(bodies.GZIP):
        name = name.removesuffix(".gz").removesuffix(".GZ")
    with tempfile.TemporaryDirectory(prefix="watchdesk-upload-") as folder:
        path = Path(folder) / (name.strip(".") or "upload")
        path.write_bytes(content)
        try:
            yield path
        except Refusal as refusal:
            raise type(refusal)(str(refusal).replace(f"{folder}/", "")) from refusal
