"""Makes an alert of whatever a sender put in each field. An odd value is noted, never fatal."""

import json
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from common.text import key_of, shorten, storable
from triage.formats.base import Fields, Record
from triage.intake.times import AmbiguousDate, DateOrder, read_time
from triage.vocabulary import ENTITIES_PER_CASE, Entity, Severity

NO_TITLE = "(no title)"
TITLE_LIMIT = 500
NAME_LIMIT = 255
DESCRIPTION_LIMIT = 10_000
LINK_LIMIT = 8_000
# One more than a case takes in, so that a case which has more is known to be missing some.
ENTITY_LIMIT = ENTITIES_PER_CASE + 1
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")

SEVERITY_WORDS = {
    Severity.INFO: "info informational information debug trace none p5 sev5",
    Severity.LOW: "low minor notice p4 sev4",
    Severity.MEDIUM: "medium moderate average warning warn ticket p3 sev3",
    Severity.HIGH: "high major error err important page p2 sev2",
    Severity.CRITICAL: "critical crit fatal emergency emerg alert disaster p0 p1 sev0 sev1",
}
SEVERITIES = {word: level for level, words in SEVERITY_WORDS.items() for word in words.split()}
RESOLVED = {"resolved", "resolve", "ok", "recovered", "cleared", "closed"}
FIRING = {"firing", "alerting", "active", "open", "new", "trigger", "triggered", "problem"}
# What logs write for "no value".
BLANKS = {"", "-", "n/a", "<na>", "null", "unknown"}
# PAM logs a user as "root(uid=0)".
UID = re.compile(r"(?<=.)\(uid=\d+\)$")


@dataclass(slots=True)
class Incoming:
    """An alert that is ready to store."""

    place: str
    title: str
    occurred_at: datetime | None
    is_resolved: bool
    # Whether the sender said "firing" or "resolved", and so will say when it ends.
    has_state: bool
    severity: Severity
    entities: list[Entity]
    description: str
    link: str
    sender_id: str
    series: str
    original: Record
    oddities: list[str]
    time_as_given: str
    has_ambiguous_date: bool
    # For a file's row with no id or no time: what only the same row, ingested again, shares.
    row_key: str = ""
    # A history file's answers, taken out of the record before anything read it.
    labels: Mapping[str, str] = field(default_factory=dict)


def clean(fields: Fields, record: Record, place: str, order: DateOrder | None) -> Incoming:
    odd = [shorten(storable(oddity), 200) for oddity in fields.oddities]

    is_resolved = False
    if state := word_of(fields.state):
        is_resolved = state in RESOLVED
        if not is_resolved and state not in FIRING:
            odd.append(f"state {_quote(fields.state)} is unknown, so it counts as firing")

    severity = Severity.MEDIUM
    if word := word_of(fields.severity):
        severity = SEVERITIES.get(word, severity)
        if word not in SEVERITIES:
            odd.append(f"severity {_quote(fields.severity)} is unknown, so it counts as medium")

    occurred_at, ambiguous = None, False
    if time := _line(fields.time):
        try:
            occurred_at = read_time(time, order)
        except ValueError as error:
            ambiguous = isinstance(error, AmbiguousDate)
            odd.append(f"time {_quote(time)} is {'ambiguous' if ambiguous else 'unreadable'}")

    sender_id = _line(fields.id)
    title = _line(fields.title)
    if len(title) > TITLE_LIMIT:
        odd.append(f"the title was cut to {TITLE_LIMIT} characters")
    elif not title and not (is_resolved and sender_id):
        odd.append("it has no title")
    title = shorten(title, TITLE_LIMIT) or NO_TITLE

    entities = _entities(fields, odd)
    link = _line(fields.link)
    series = [_text(fields.series)] if fields.series else [title, *(e.key for e in entities)]
    return Incoming(
        place=place,
        title=title,
        occurred_at=occurred_at,
        is_resolved=is_resolved,
        has_state=bool(state),
        severity=severity,
        entities=entities,
        description=shorten(_text(fields.description).strip(), DESCRIPTION_LIMIT),
        link=link if link.startswith(("http://", "https://")) and len(link) <= LINK_LIMIT else "",
        sender_id=sender_id if len(sender_id) <= NAME_LIMIT else key_of(sender_id),
        series=key_of(*series),
        original=record,
        oddities=odd,
        time_as_given=time,
        has_ambiguous_date=ambiguous,
    )


def _entities(fields: Fields, odd: list[str]) -> list[Entity]:
    found: dict[str, Entity] = {}
    for kind, given in fields.entities:
        if given is None:
            continue
        for value in given if isinstance(given, list) else [given]:
            name = shorten(_line(value), NAME_LIMIT)
            entity = Entity(kind, UID.sub("", name) if kind == "user" else name)
            if entity.key not in BLANKS:
                found.setdefault(entity.key, entity)
    if len(found) > ENTITY_LIMIT:
        odd.append(f"only the first {ENTITY_LIMIT} of its {len(found)} entities were read")
    return list(found.values())[:ENTITY_LIMIT]


def _text(value: object) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFC", storable(COLOUR_CODE.sub("", text).strip("\x00")))


def _line(value: object) -> str:
    return " ".join(_text(value).split())


def word_of(value: object) -> str:
    return _folded(_text(value)[:NAME_LIMIT])


@lru_cache(maxsize=1_000)
def _folded(text: str) -> str:
    return re.sub(r"[\s._-]", "", unicodedata.normalize("NFKC", text).lower())


def _quote(value: object) -> str:
    return repr(shorten(_line(value), 60))
