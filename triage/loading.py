"""Loads files of requests and of past answers, for the commands and the upload page alike."""

from collections.abc import Iterator

from accounts.models import User
from common.errors import Invalid
from common.text import count, key_of, shorten
from triage import histories, lifecycle, requests
from triage.formats import format_named
from triage.formats.base import Fields, Format, NotAnAlert, Record
from triage.intake.cleaning import Incoming
from triage.intake.files import AlertFile
from triage.models import Case, Lesson


def _read_request(record: Record) -> Fields:
    cells = {name.strip().lower(): value for name, value in record.items()}
    parts = [str(cells.get(name) or "").strip() for name in ("title", "text", "description")]
    if not (text := "\n".join(filter(None, parts))):
        raise NotAnAlert("a request needs a `title` or a `text`")
    fields = format_named("generic").read(record)
    return Fields(
        shorten(text, requests.TITLE_LIMIT),
        fields.time,
        description=text.replace("\xa0", " "),
        id=fields.id,
    )


REQUESTS = Format(_read_request, header=frozenset({"title", "text"}))


def submit_requests(file: AlertFile, requester: User) -> str:
    """Makes a request of each row that has not made one before, and says how it went."""
    if (survey := file.survey()).bad:
        raise Invalid(f"{file.path}: {survey.first_bad}")
    new = 0
    for key, row in _keyed(file, requester):
        with lifecycle.changing_cases():
            if not Case.objects.filter(key=key).exists():
                requests.submit(requester=requester, text=row.description, key=key)
                new += 1
    known = f" Already made: {survey.alerts - new:,}." if new < survey.alerts else ""
    return f"Made {count(new, 'request')}.{known}"


def learned(lessons: list[Lesson]) -> str:
    return (
        f"Learned {count(len(lessons), 'new verdict')}, one for each title, host and hour; "
        f"{sum(lesson.is_real for lesson in lessons):,} real."
    )


def learn_routings(history: histories.History, actor: User | None = None) -> str:
    return f"Learned from {count(histories.import_routings(history, actor), 'new request')}."


def _keyed(file: AlertFile, requester: User) -> Iterator[tuple[str, Incoming]]:
    for row in file.keyed_rows():
        if isinstance(row, Incoming):
            yield key_of("request", requester.pk, row.row_key, row.sender_id, row.description), row
