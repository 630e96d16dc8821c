"""GitHub's Dependabot, code and secret scanning alerts, by webhook or API, and its advisories."""

import re
from urllib.parse import unquote_to_bytes

from triage.formats.base import (
    Exchange,
    Fields,
    Format,
    Headers,
    Irrelevant,
    NotAnAlert,
    Record,
    at,
    mapping,
)

SETUP = """\
Settings > Webhooks > Add webhook
  Payload URL:    $url
  Secret:         the output of `watchdesk secret --source $source`
  Events:         Code scanning alerts, Dependabot alerts, Repository advisories,
                  Secret scanning alerts"""
OPENING = (
    "created",
    "create",
    "reopened",
    "reopen",
    "reopened_by_user",
    "auto_reopened",
    "reintroduced",
    "publicly_leaked",
)
CLOSING = (
    *("fixed", "dismissed", "dismiss", "auto_dismissed", "closed_by_user"),
    *("resolved", "resolve", "revoked"),
)
# Dated as its creation was, each of these is a repeat of an open alert that we already have.
HOUSEKEEPING = ("assigned", "unassigned", "validated")
ENDED_AT = ("fixed_at", "dismissed_at", "auto_dismissed_at", "resolved_at")
REPOSITORY = re.compile(r"https?://[^/]+/([^/]+/[^/]+)/security/")


def from_http(headers: Headers, body: bytes) -> Exchange:
    """A new webhook's content type is a form, with the JSON in its one field."""
    if body.startswith(b"payload="):
        body = unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
    return Exchange(body)


def read(record: Record) -> Fields:
    if advisory := mapping(record.get("repository_advisory")):
        return _advisory(advisory, at(record, "repository", "full_name"))
    is_webhook = any(name in record for name in ("alert", "sender", "zen"))
    if is_webhook and ("alert" not in record or "location" in record):
        raise Irrelevant
    if not is_webhook and "number" not in record:
        raise NotAnAlert("a GitHub security event has an `alert`")
    alert, action = mapping(record["alert"]) if is_webhook else record, record.get("action")
    kind, fields = _by_kind(alert)
    if action == "validated" and alert.get("validity") == "active":
        # The secret works, whatever its alert was closed as.
        action = "reopened"
    # A secret's webhook has a `resolution` and no `state`.
    was_closed = alert.get("state") in CLOSING or bool(alert.get("resolution"))
    is_over = action in CLOSING or (action not in OPENING and was_closed)
    times = [
        *(ENDED_AT if is_over else ()),
        *(["updated_at"] * (action not in ("created", *HOUSEKEEPING))),
        "created_at",
    ]
    in_link = REPOSITORY.match(str(alert.get("html_url")))
    repository = at(record, "repository", "full_name") or (in_link and in_link[1])
    number = alert.get("number") or alert.get("id")
    fields.time = next(filter(None, map(alert.get, times)), None)
    fields.state = "resolved" if is_over else "firing"
    fields.link = alert.get("html_url") or alert.get("external_reference")
    fields.entities = [("repository", repository)]
    fields.id = fields.series = number and f"{repository} {kind} {number}"
    return fields


def _advisory(advisory: Record, repository: object) -> Fields:
    return Fields(
        title=advisory.get("summary") or advisory.get("ghsa_id"),
        time=advisory.get("published_at") or advisory.get("created_at"),
        severity=advisory.get("severity"),
        description=advisory.get("description"),
        link=advisory.get("html_url"),
        entities=[("repository", repository)],
        id=advisory.get("ghsa_id"),
        series=advisory.get("ghsa_id"),
    )


def _by_kind(alert: Record) -> tuple[str, Fields]:
    if secret := alert.get("secret_type_display_name") or alert.get("secret_type"):
        # GitHub gives a leaked secret no severity.
        return "secret", Fields(f"Secret found: {secret}", severity="high")
    if rule := mapping(alert.get("rule")):
        severity = rule.get("security_severity_level") or rule.get("severity")
        instance = alert.get("most_recent_instance")
        texts = [
            at(instance, "location", "path"),
            at(instance, "message", "text"),
            rule.get("full_description"),
        ]
        return "code", Fields(
            rule.get("description") or rule.get("name") or rule.get("id"),
            severity="low" if severity == "note" else severity,
            description="\n".join(str(text) for text in texts if text),
        )
    advisory = mapping(alert.get("security_advisory"))
    package = at(alert, "dependency", "package", "name") or alert.get("affected_package_name")
    summary = advisory.get("summary") or alert.get("external_identifier")
    return "dependency", Fields(
        ": ".join(str(part) for part in (package, summary) if part),
        severity=advisory.get("severity") or alert.get("severity"),
        description=advisory.get("description"),
    )


# An alert can be reopened with no new time, and then looks like its own first delivery.
FORMAT = Format(
    read, repeats_while_firing=True, secrets=frozenset({"secret"}), from_http=from_http, setup=SETUP
)
