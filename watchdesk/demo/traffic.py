"""Invented alerts, worded as their senders would word them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Any

SERVERS = ("shop-1", "shop-2", "wiki", "files", "build-1", "build-2", "vpn-gateway")
STAFF = ("j.ortega", "r.haddad", "p.nair", "t.okafor", "l.moreau")

# Something that a generated person or sender does, and when.
Deed = tuple[datetime, Callable[[], object]]


@dataclass(frozen=True)
class Sent:
    at: datetime
    source: str
    body: dict[str, Any]


@dataclass(frozen=True)
class Kind:
    title: str
    severity: str
    per_day: float
    hosts: tuple[str, ...]
    description: str
    burst: int = 1
    ip: str = ""
    by_staff: bool = False
    # Minutes until the source resolves it. Only Prometheus does.
    lasts: int = 0
    # What the generated analysts answer.
    verdict: str = "noise"
    note: str = ""


# fmt: off
KINDS = [
    Kind("Port scan: {n} ports probed", "low", 22, SERVERS, "Many ports tried within a minute.",
         burst=14, ip="10.0.9.5"),
    Kind("Malware signatures updated to {n}", "info", 16, (*SERVERS, "vault"),
         "The scanner loaded a new signature set.", burst=2),
    Kind("Repeated failed sign-ins", "medium", 7, ("vpn-gateway", "wiki"),
         "Five wrong passwords in two minutes, then the right one.", burst=4, by_staff=True,
         note="Mistyped after a password change."),
    Kind("Request blocked by the web firewall (rule {n})", "low", 9, ("shop-1", "shop-2"),
         "A crawler asked for a path that is never served.", burst=20, ip="203.0.113.{n}",
         note="Crawler, blocked at the edge."),
    Kind("Sudo used outside working hours", "medium", 1.2, ("files", "shop-1", "payments-db"),
         "An interactive root shell was opened.", by_staff=True, verdict="expected",
         note="On call; it matches the change ticket."),
    Kind("Malware found and not removed", "high", 2.5, ("laptop-31", "laptop-58", "laptop-92"),
         "The scanner could not quarantine a downloaded file.", by_staff=True, verdict="real",
         note="Removed by hand, and the laptop scanned again."),
    Kind("HighCpuLoad", "warning", 9, ("build-1", "build-2"), "CPU above 90% for 10 minutes.",
         lasts=35),
    Kind("SlowResponses", "warning", 3, ("shop-1", "shop-2", "wiki", "files"),
         "The 95th percentile of response time is above 2 s.", lasts=12, note="A brief spike."),
    Kind("ReplicationLag", "error", 0.6, ("payments-db",), "The replica is over 30 s behind.",
         lasts=15, verdict="expected", note="The nightly export."),
    Kind("CertificateExpiresSoon", "info", 0.7, ("wiki", "vpn-gateway"),
         "The TLS certificate expires within 20 days.", lasts=300, note="It renews itself."),
]
# fmt: on


def siem(at: datetime, title: str, severity: str, host: str, description: str, **more: str) -> Sent:
    alert = {"title": title, "severity": severity, "host": host, "description": description}
    return Sent(at, "siem", alert | {"time": at.isoformat()} | {k: v for k, v in more.items() if v})


def prometheus(
    at: datetime,
    name: str,
    severity: str,
    host: str,
    summary: str,
    *,
    began: datetime | None = None,
) -> Sent:
    """Firing, or with `began` the resolution of what fired then."""
    alert = {
        "status": "resolved" if began else "firing",
        "labels": {"alertname": name, "severity": severity, "instance": f"{host}:9100"},
        "annotations": {"summary": summary},
        "startsAt": (began or at).isoformat(),
        "endsAt": at.isoformat() if began else "0001-01-01T00:00:00Z",
    }
    return Sent(at, "prometheus", {"version": "4", "alerts": [alert]})


def occasion(random: Random, kind: Kind, at: datetime) -> Iterator[Sent]:
    host = random.choice(kind.hosts)
    if kind.lasts:
        words = (kind.title, kind.severity, host, kind.description)
        yield prometheus(at, *words)
        yield prometheus(
            at + timedelta(minutes=kind.lasts * random.uniform(0.5, 1.5)), *words, began=at
        )
        return
    title, ip = (
        kind.title.format(n=random.randint(100, 999)),
        kind.ip.format(n=random.randint(2, 250)),
    )
    user = random.choice(STAFF) if kind.by_staff else ""
    for repeat in range(random.randint(1, 2 * kind.burst - 1)):
        moment = at + timedelta(seconds=repeat * 7)
        yield siem(moment, title, kind.severity, host, kind.description, ip=ip, user=user)


def everyday(random: Random, start: datetime, end: datetime) -> Iterator[Sent]:
    for kind in KINDS:
        at = start
        while (at := at + timedelta(days=random.expovariate(kind.per_day))) < end:
            yield from (sent for sent in occasion(random, kind, at) if sent.at < end)


def kind_of(title: str) -> Kind | None:
    return next((kind for kind in KINDS if title.startswith(kind.title.partition("{")[0])), None)
