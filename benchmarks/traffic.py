"""The alerts that the benchmarks send, in each product's own shape."""

import csv
import gzip
import hashlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

HISTORY = Path(__file__).parents[2] / "shared/data/alert-history/fox.csv.gz"
WORDS = (
    "disk fan login scan proxy token backup kernel queue cache mail dns ldap vpn cron sudo swap "
    "socket driver policy session upload tunnel mirror ticket sensor bucket volume router daemon"
).split()
HOSTS = 5_000


class Sent(NamedTuple):
    title: str
    host: str
    severity: str = "warning"


def repeats() -> Iterator[Sent]:
    """The rows of a public history, or without it 20 titles on 10 hosts."""
    if HISTORY.exists():
        with gzip.open(HISTORY, "rt") as file:
            yield from (Sent(row["title"], row["host"]) for row in csv.DictReader(file))
    random = Random(1)
    while True:
        yield Sent(f"{random.choice(WORDS[:20])} failed", f"host-{random.randrange(10)}")


def distinct(seed: int = 1) -> Iterator[Sent]:
    """Each makes a case: 27,000 titles on 5,000 hosts."""
    random, titles = Random(seed), len(WORDS) ** 3
    for n in count():
        # A step that shares no factor with their number visits every pair once.
        title, host = divmod((seed + n * 1_000_003) % (titles * HOSTS), HOSTS)
        words = (WORDS[title // len(WORDS) ** place % len(WORDS)] for place in range(3))
        severity = random.choice(["minor", "warning", "warning", "major"])
        yield Sent(" ".join(words), f"host-{seed}-{host}", severity)


def for_watchdesk(alert: Sent) -> dict[str, Any]:
    return alert._asdict()


def for_alerta(alert: Sent) -> dict[str, Any]:
    fixed = {"environment": "Production", "service": ["bench"]}
    return {"resource": alert.host, "event": alert.title, "severity": alert.severity} | fixed


def alertmanager_bodies(alerts: Sequence[Sent], size: int = 100) -> Iterator[dict[str, Any]]:
    """Each alert has a start of its own, so that none is a retry which need not be stored."""
    now = datetime.now(UTC)
    listed = [
        {
            "status": "firing",
            "labels": {"alertname": title, "instance": host, "severity": severity},
            "annotations": {"summary": f"{title} on {host}"},
            "startsAt": (now + timedelta(microseconds=n)).isoformat(),
            "endsAt": "0001-01-01T00:00:00Z",
            "generatorURL": "http://127.0.0.1:9090/graph",
            "fingerprint": hashlib.sha256(f"{title} {host}".encode()).hexdigest()[:16],
        }
        for n, (title, host, severity) in enumerate(alerts)
    ]
    for at in range(0, len(listed), size):
        yield {
            "version": "4",
            "status": "firing",
            "receiver": "bench",
            "alerts": listed[at : at + size],
        }
