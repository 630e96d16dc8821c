"""Sentry's integration webhooks (issues, errors, issue and metric alerts) and its legacy plugin."""

import re

from triage.formats.base import Fields, Format, Irrelevant, NotAnAlert, Record, at, mapping

SETUP = """\
Settings > Custom Integrations > Create New Integration > Internal
  Webhook URL:          $url?token=TOKEN
  Alert Rule Action:    on
  Webhooks:             issue

To check Sentry's signature in place of a token, put the integration's Client Secret in an
environment variable, and name that in the source's `secret_env`."""
# An event names its project and its issue only in its links.
PROJECT = re.compile(r"/projects/[^/]+/([^/]+)/")
ISSUE = re.compile(r"/issues/(\d+)")
# Dated as its creation was, each of these is a repeat of an issue that we already have.
HOUSEKEEPING = ("assigned", "archived", "ignored")


def read(record: Record) -> Fields:
    data, action = mapping(record.get("data")), record.get("action")
    if "metric_alert" in data:
        return _metric_alert(data, action)
    if "issue" in data:
        return _issue(mapping(data["issue"]), action)
    if "event" in data or "error" in data:
        return _event(mapping(data.get("event") or data.get("error")), {})
    if "installation" in record:
        raise Irrelevant
    if "shortId" in record:
        return _issue(record, None)
    if "event" in record or "culprit" in record:
        return _event(mapping(record.get("event")), record)
    raise NotAnAlert("a Sentry body has an issue, an event or a metric alert")


def _metric_alert(data: Record, action: object) -> Fields:
    alert, is_over = mapping(data["metric_alert"]), action == "resolved"
    key = alert.get("id") and f"metric {alert['id']}"
    return Fields(
        title=at(alert, "alert_rule", "name")
        or alert.get("title")
        or data.get("description_title"),
        time=(is_over and alert.get("date_closed"))
        or alert.get("date_started")
        or alert.get("date_detected"),
        state="resolved" if is_over else "firing",
        severity=action if action in ("warning", "critical") else None,
        description=data.get("description_text"),
        link=data.get("web_url"),
        entities=[("project", alert.get("projects"))],
        id=key,
        series=key,
    )


def _issue(issue: Record, action: object) -> Fields:
    is_over = action == "resolved" or (
        action not in ("created", "unresolved") and issue.get("status") == "resolved"
    )
    is_as_created = action in ("created", *HOUSEKEEPING) and not is_over
    return Fields(
        title=issue.get("title"),
        time=(is_as_created and issue.get("firstSeen"))
        or issue.get("lastSeen")
        or issue.get("firstSeen"),
        state="resolved" if is_over else "firing",
        severity=issue.get("level"),
        description=issue.get("culprit"),
        link=issue.get("web_url") or issue.get("permalink"),
        entities=[("project", at(issue, "project", "slug"))],
        id=issue.get("id"),
        series=issue.get("id"),
    )


def _event(event: Record, legacy: Record) -> Fields:
    pairs = event["tags"] if isinstance(event.get("tags"), list) else []
    # Webhooks give each tag as a pair, and the API as an object.
    pairs = [[p.get("key"), p.get("value")] if isinstance(p, dict) else p for p in pairs]
    tags = {str(pair[0]): pair[1] for pair in pairs if isinstance(pair, list) and len(pair) == 2}
    link = event.get("web_url") or legacy.get("url")
    project = (
        legacy.get("project_slug") or legacy.get("project") or _find(PROJECT, event.get("url"))
    )
    issue = event.get("issue_id") or legacy.get("id") or _find(ISSUE, link)
    message = event.get("message") or legacy.get("message") or at(event, "logentry", "formatted")
    texts = [event.get("culprit") or legacy.get("culprit"), message]
    return Fields(
        title=event.get("title") or message or at(event, "metadata", "value") or texts[0],
        time=event.get("datetime") or event.get("timestamp") or event.get("received"),
        severity=event.get("level") or legacy.get("level"),
        description="\n".join(str(text) for text in texts if text),
        link=link,
        entities=[
            ("project", project),
            ("host", tags.get("server_name") or event.get("server_name")),
            ("user", at(event, "user", "email") or at(event, "user", "username")),
        ],
        id=issue or event.get("event_id"),
        series=issue,
    )


def _find(pattern: re.Pattern[str], url: object) -> str | None:
    return match[1] if (match := pattern.search(str(url))) else None


# An issue that is unresolved by hand keeps its last time, and so looks like a repeat.
FORMAT = Format(read, repeats_while_firing=True, secrets=frozenset({"cookies"}), setup=SETUP)
