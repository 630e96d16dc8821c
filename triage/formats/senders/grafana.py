"""Grafana's webhook: Alertmanager's body with more in it, or that of legacy alerting."""

from collections.abc import Iterator

from triage.formats.base import Fields, Format, Irrelevant, Record, at, mapping
from triage.formats.senders import alertmanager

SETUP = """\
Alerting > Contact points > Add contact point
  Integration:                          Webhook
  URL:                                  $url
  Authentication Header Credentials:    TOKEN

Or sign, with no token:
  HMAC Signature > Secret:              the output of `watchdesk secret --source $source`
  HMAC Signature > Timestamp Header:    X-Grafana-Alerting-Timestamp"""


def unwrap(document: Record) -> Iterator[object]:
    """An alert that has no name of its own is known by its group's."""
    name = at(document, "commonLabels", "alertname") or document.get("title")
    for alert in alertmanager.unwrap(document):
        is_nameless = alert and isinstance(alert, dict) and not at(alert, "labels", "alertname")
        yield {"title": name, **mapping(alert)} if name and is_nameless else alert


def read(record: Record) -> Fields:
    if "ruleName" in record or "evalMatches" in record:
        return _legacy(record)
    fields = alertmanager.read(record)
    fields.title = fields.title or record.get("title")
    # Every rule whose query fails or finds nothing fires under one of two shared names.
    if fields.title in ("DatasourceError", "DatasourceNoData") and at(record, "labels", "rulename"):
        fields.title = f"{fields.title}: {record['labels']['rulename']}"
    fields.link = fields.link or record.get("panelURL") or record.get("dashboardURL")
    fields.description = f"{fields.description}\n{record.get('valueString') or ''}"
    return fields


def _legacy(record: Record) -> Fields:
    if record.get("state") in ("paused", "pending"):
        raise Irrelevant
    matches = record.get("evalMatches")
    tags = [at(match, "tags") for match in matches] if isinstance(matches, list) else []
    rule = record.get("ruleId") and [record.get("orgId"), record["ruleId"]]
    return Fields(
        title=record.get("ruleName") or record.get("title"),
        state="resolved" if record.get("state") == "ok" else "firing",
        severity=alertmanager.folded(record.get("tags")).get("severity"),
        description=record.get("message"),
        link=record.get("ruleUrl"),
        entities=[pair for each in tags for pair in alertmanager.entities(each)],
        id=rule,
        series=rule,
    )


FORMAT = Format(read, unwrap, repeats_while_firing=True, setup=SETUP)
