"""Senders and approvers, who keep their own record of what they did and were told."""

import threading
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from random import Random
from typing import Any

import httpx2

from drills.rig import Rig

SENDERS = 3
FATES: tuple[list[tuple[str, str]], ...] = (
    [("sam", "approve"), ("sue", "approve")],
    [("sam", "approve"), ("sue", "approve"), ("sam", "approve"), ("sue", "approve")],
    [("sam", "approve"), ("sue", "reject")],
    [("sam", "approve"), ("sam", "approve")],
    [],
)


class Load:
    def __init__(self, rig: Rig, seed: int) -> None:
        self.tokens, self.stopping = rig.tokens, threading.Event()
        base = f"http://127.0.0.1:{rig.desk.port}/api/v1"
        self.http = httpx2.Client(base_url=base, trust_env=False, timeout=60)
        # Each reply's status, or "none", and those that no sender should get.
        self.replies: list[int | str] = []
        self.wrong_replies: Counter[str] = Counter()
        self.accepted: set[str] = set()
        # By host: the proposals that were acknowledged, and those that both approvers signed.
        self.proposed: set[str] = set()
        self.signed: set[str] = set()
        self.decisions: set[tuple[int, str]] = set()
        self.pool = ThreadPoolExecutor(SENDERS + 5)
        jobs = [*[self._send_some] * SENDERS, self._propose_one]
        self.running: list[Future[None]] = [
            self.pool.submit(self._repeat, job, Random(f"{seed} {at}"))
            for at, job in enumerate(jobs)
        ]

    def stop(self) -> None:
        self.stopping.set()
        for job in self.running:
            job.result()

    def send(self, *alerts: dict[str, str]) -> int | None:
        """The reply's status. An alert with no id is given one."""
        for alert in alerts:
            alert.setdefault("id", uuid.uuid4().hex)
        reply = self._post("feed", "/sources/feed/alerts", alerts, {202})
        if reply and reply.status_code == 202:
            self.accepted.update(alert["id"] for alert in alerts)
        return reply.status_code if reply else None

    def propose(self, action: str, fate: list[tuple[str, str]]) -> None:
        """Its decisions are all made at once."""
        host = uuid.uuid4().hex
        body = {"action": action, "arguments": {"host": host}, "reason": "A drill"}
        reply = self._post("bot", "/proposals", body, {201})
        if not (reply and reply.is_success):
            return
        proposal = reply.json()
        self.proposed.add(host)
        if {("sam", "approve"), ("sue", "approve")} <= set(fate):
            self.signed.add(host)
        list(self.pool.map(lambda step: self._decide(proposal, *step), fate))

    def _decide(self, proposal: Any, name: str, decision: str) -> None:
        body = {"decision": decision, "digest": proposal["digest"], "reason": "A drill"}
        reply = self._post(name, f"/proposals/{proposal['id']}/decisions", body, {201, 409})
        if reply and reply.is_success:
            self.decisions.add((proposal["id"], name))

    def _repeat(self, job: Callable[[Random], float], random: Random) -> None:
        while not self.stopping.wait(job(random)):
            pass

    def _send_some(self, random: Random) -> float:
        alerts = [
            {"title": "Disk full", "host": f"web-{random.randrange(300)}", "severity": "medium"}
            for _ in range(random.randint(1, 5))
        ]
        # Some senders try again, and others never do.
        retries = random.random() < 0.5
        while self.send(*alerts) != 202 and retries and not self.stopping.wait(0.2):
            pass
        return 0.1

    def _propose_one(self, random: Random) -> float:
        self.propose(random.choice(["once", "once", "keyed"]), random.choice(FATES))
        return 0.5

    def _post(self, name: str, path: str, body: object, right: set[int]) -> httpx2.Response | None:
        headers = {"Authorization": f"Bearer {self.tokens[name]}"}
        try:
            reply = self.http.post(path, json=body, headers=headers)
        except httpx2.TransportError:
            self.replies.append("none")
            return None
        self.replies.append(status := reply.status_code)
        if status not in right and not (status == 503 and "Retry-After" in reply.headers):
            self.wrong_replies[f"{status} from {path}: {reply.text[:100]}"] += 1
        return reply
