"""Flat records, as JSON or as the rows of a table."""

from triage.formats.base import Fields, Format, NotAnAlert, Record


def read(record: Record) -> Fields:
    if not record:
        raise NotAnAlert("the object is empty")
    # Where both `Title` and `title` are given, the exact spelling wins.
    get = ({name.strip().lower(): value for name, value in record.items()} | dict(record)).get
    return Fields(
        title=get("title"),
        time=get("time"),
        state=get("state"),
        severity=get("severity"),
        description=get("description"),
        link=get("link"),
        entities=[("host", get("host")), ("ip", get("ip")), ("user", get("user"))],
        id=get("id"),
    )


FORMAT = Format(read, header=frozenset({"title"}))
