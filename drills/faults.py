"""Each fault. It returns once its cause is gone, and leaves recovery to the desk."""

import os
import signal
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

import psutil

from drills.load import FATES, Load
from drills.peers import POISON, Peer
from drills.rig import ASKS_FOR_A_MODEL, Rig
from drills.waiting import until

# Past the time-out that the desk is given for its target and its model.
HANG_SECONDS = 1.2


@dataclass
class Faults:
    rig: Rig
    load: Load
    random: Random

    def kill_web(self) -> None:
        words = self.random.choice(["watchdesk.webserver", "multiprocessing-fork"])
        until("there is a web server", lambda: self.rig.kill(words))

    def kill_scheduler(self) -> None:
        """The triage worker carries the scheduler of deadlines and seals."""
        until("there is a triage worker", lambda: self.rig.kill("worker triage"))

    def kill_worker_in_a_call(self) -> None:
        with self._hanging(self.rig.target, self._approve):
            self.rig.kill("worker outbound")

    def kill_model_worker_in_a_call(self) -> None:
        with self._hanging(self.rig.model, self._investigate):
            self.rig.kill("worker model")

    def kill_everything(self) -> None:
        family = psutil.Process(self.rig.supervisor.pid).children(recursive=True)
        self.rig.supervisor.kill()
        until("its processes have ended", lambda: not psutil.wait_procs(family, timeout=0.1)[1])
        self.rig.up()

    def second_scheduler(self) -> None:
        """The pair runs on through the faults that follow, until another takes its place."""
        for process in self.rig.desk.processes:
            if process is not self.rig.supervisor:
                process.kill()
        for lane in "triage", "outbound":
            self.rig.start("worker", lane)

    def clock_jumps_ahead(self) -> None:
        self.rig.clock.jump(self.random.choice([90, 3_600, 2 * 86_400]))

    def clock_jumps_back(self) -> None:
        """The desk must work on the wrong time too. Then it is put right."""
        seconds = self.random.choice([90, 3_600, 2 * 86_400])
        self.rig.clock.jump(-seconds)
        self.await_triage()
        self.rig.clock.jump(seconds)

    def target_hangs(self) -> None:
        with self._hanging(self.rig.target, self._approve):
            time.sleep(HANG_SECONDS)
            self.await_triage()

    def model_hangs(self) -> None:
        with self._hanging(self.rig.model, self._investigate):
            time.sleep(HANG_SECONDS)
            self.await_triage()

    def case_crashes_its_agent(self) -> None:
        self._investigate(POISON)

    def disk_fills(self) -> None:
        with self.rig.disk.full():
            # A database has some room inside its own files.
            until("a sender is told to wait", self._is_a_large_alert_refused, pause=0)
            time.sleep(self.random.random())
        if self.rig.scaled:
            # It stops when it cannot write its log, and may be on its way down.
            self.rig.postgresql.stop()
            self.rig.postgresql.start()

    def postgresql_restarts(self) -> None:
        # A fast shutdown, or one that is as good as a crash.
        self.rig.postgresql.stop(self.random.choice([signal.SIGINT, signal.SIGQUIT]))
        until("a sender is told to wait", lambda: self.load.send({"title": "Away"}) == 503)
        time.sleep(self.random.random())
        self.rig.postgresql.start()

    def redis_is_emptied(self) -> None:
        self.rig.redis.empty()

    def redis_restarts(self) -> None:
        self.rig.redis.stop(signal.SIGKILL)
        self.await_triage()
        self.rig.redis.start()

    def await_triage(self) -> None:
        """Until a new alert is accepted, and is in a case."""
        alert = {"title": "Probe"}
        until("an alert is accepted", lambda: self.load.send(alert) == 202)
        grouped = f"SELECT max(case_id) FROM triage_alert WHERE sender_id = '{alert['id']}'"
        until("it is in a case", lambda: self.rig.desk.sql(grouped))

    @contextmanager
    def _hanging(self, peer: Peer, provoke: Callable[[], None]) -> Iterator[None]:
        """Entered once a call is waiting for its answer."""

        def is_called() -> bool:
            if len(peer.calls) == before:
                provoke()
            return len(peer.calls) > before

        peer.answering.clear()
        before = len(peer.calls)
        try:
            until("the desk calls out", is_called, pause=0.3)
            yield
        finally:
            peer.answering.set()

    def _approve(self) -> None:
        self.load.propose(self.random.choice(["once", "keyed"]), FATES[0])

    def _investigate(self, word: str = "") -> None:
        # After an outage the desk leaves the model alone for up to two minutes.
        if self.rig.desk.sql("SELECT count(*) FROM agents_run WHERE due_at IS NOT NULL"):
            self.rig.clock.jump(5)
        alert = {"title": f"{ASKS_FOR_A_MODEL} {word}", "host": uuid.uuid4().hex, "severity": "low"}
        until("an alert is accepted", lambda: self.load.send(alert) == 202)

    def _is_a_large_alert_refused(self) -> bool:
        return self.load.send({"title": "Large", "padding": os.urandom(100_000).hex()}) == 503


Fault = Callable[[Faults], None]
OF_THE_DESK: list[Fault] = [
    Faults.kill_web,
    Faults.kill_scheduler,
    Faults.kill_worker_in_a_call,
    Faults.kill_model_worker_in_a_call,
    Faults.kill_everything,
    Faults.second_scheduler,
    Faults.clock_jumps_ahead,
    Faults.clock_jumps_back,
    Faults.target_hangs,
    Faults.model_hangs,
    Faults.case_crashes_its_agent,
]
OF_SERVERS: list[Fault] = [
    Faults.postgresql_restarts,
    Faults.redis_is_emptied,
    Faults.redis_restarts,
]


def plans(seed: int, number: int) -> tuple[list[Fault], list[Fault]]:
    """About `number` faults, for the default size and the scaled one.

    A first round has every kind once, and a full disk at both. The next swaps the sizes.
    """
    random = Random(seed)
    default: list[Fault] = []
    scaled: list[Fault] = []
    kinds = random.sample(OF_THE_DESK, len(OF_THE_DESK))
    share = (len(OF_THE_DESK) + len(OF_SERVERS)) // 2
    while len(default) + len(scaled) < number:
        for plan, part in (default, kinds[:share]), (scaled, kinds[share:] + OF_SERVERS):
            plan += random.sample([*part, Faults.disk_fills], len(part) + 1)
        kinds = kinds[share:] + kinds[:share]
    return default[: (number + 1) // 2], scaled[: number // 2]
