"""Prometheus Alertmanager's webhook body, version 4."""

import json
import re
from collections.abc import Iterator

from triage.formats.base import Fields, Format, NotAnAlert, Record, mapping

# `instance` is host:port, or a URL where a blackbox exporter probes one.
INSTANCE = re.compile(r"(?:\w+://(?:[^/@]*@)?)?(?:\[([^\]]+)\]|([^:/]+))(?::\d+)?(?:/.*)?")
# Go's zero time, which stands for "not set".
UNSET = "0001-01-01T"
OTHER_MARKS = frozenset({"annotations", "startsAt", "fingerprint"})
# The labels that name a Kubernetes object, and its kind.
OBJECTS = {
    **{name: name for name in ("deployment", "statefulset", "daemonset", "cronjob")},
    "job_name": "job",
    "persistentvolumeclaim": "volume",
    "horizontalpodautoscaler": "autoscaler",
    "resourcequota": "quota",
}
HOSTS = ("host", "hostname", "host_name", "node", "nodename", "instanceid")
EXPORTERS = ("kube-state-metrics", "node-exporter")
SETUP = """\
# alertmanager.yml
receivers:
  - name: watchdesk
    webhook_configs:
      - url: $url
        http_config:
          authorization:
            credentials: TOKEN"""


def unwrap(document: Record) -> Iterator[object]:
    alerts = document.get("alerts")
    if not isinstance(alerts, list):
        yield document
        return
    inherited = {
        name: document[name] for name in ("status", "truncatedAlerts") if document.get(name)
    }
    for alert in alerts:
        yield inherited | alert if isinstance(alert, dict) and alert else alert


def read(record: Record) -> Fields:
    if "labels" not in record and OTHER_MARKS.isdisjoint(record):
        raise NotAnAlert("an Alertmanager body has a list of `alerts`, each with `labels`")
    labels, notes = mapping(record.get("labels")), mapping(record.get("annotations"))
    status = record.get("status")
    if isinstance(status, dict):
        # As Alertmanager's own API lists them, which is only while they fire.
        status = "firing"
    ended = [record.get("endsAt")] if status == "resolved" else []
    times = [t for t in (*ended, record.get("startsAt")) if t and not str(t).startswith(UNSET)]
    texts = [str(notes[name]) for name in ("summary", "description", "message") if notes.get(name)]
    fingerprint = record.get("fingerprint") or json.dumps(labels, sort_keys=True)
    cut = record.get("truncatedAlerts") if isinstance(record.get("truncatedAlerts"), int) else 0
    return Fields(
        title=labels.get("alertname") or notes.get("summary"),
        time=times[0] if times else None,
        state=status,
        severity=folded(labels).get("severity"),
        description="\n".join(dict.fromkeys(texts)),
        link=record.get("generatorURL"),
        entities=entities(labels),
        id=fingerprint,
        series=fingerprint,
        oddities=[f"Alertmanager left {cut} alerts out of this body (max_alerts)"] if cut else [],
    )


def folded(labels: object) -> Record:
    """Data sources spell a label `Severity` or `host.name`. The plain spelling wins."""
    given = mapping(labels)
    return {name.lower().replace(".", "_"): value for name, value in given.items()} | dict(given)


def entities(labels: object) -> list[tuple[str, object]]:
    """What is affected comes before the exporter that reports it."""
    get = folded(labels).get
    instance = get("instance")
    if isinstance(instance, str) and (match := INSTANCE.fullmatch(instance)):
        instance = match[1] or match[2]
    # Where a metric's own label clashes with its exporter's, Prometheus renames the metric's.
    pod, space = get("exported_pod"), get("exported_namespace") or get("namespace")
    if not any(name in str(get("pod")) and name in str(get("job", name)) for name in EXPORTERS):
        pod = pod or get("pod")
    objects = [
        (kind, f"{space}/{get(name)}" if space else get(name))
        for name, kind in OBJECTS.items()
        if get(name)
    ]
    named = [
        *(("host", get(name)) for name in HOSTS),
        ("host", instance),
        ("pod", get("pod")),
        ("service", get("service_name")),
        *((name, get(name)) for name in ("service", "ip", "user")),
    ]
    if not any(value for _, value in named):
        named = [("service", get("job"))]
    # With no namespace, `deployment` may well be a whole site.
    return [("pod", pod), *(objects + named if space else named + objects)]


FORMAT = Format(read, unwrap, repeats_while_firing=True, setup=SETUP)
