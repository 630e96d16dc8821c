"""Replays requests. A queue exists only once the analyst has named it."""

from collections import deque
from collections.abc import Iterator
from datetime import datetime

from agents.router import routing
from common import clock
from common.text import count, key_of
from triage import histories, requests
from triage.intake.cleaning import Incoming
from triage.models import Queue, Request
from watchdesk.replay.clockwork import ANSWERS_AFTER, Outcome, analyst


class RequestDesk:
    def __init__(self) -> None:
        Queue.objects.create(name="front-desk", is_front_desk=True)
        self.analyst = analyst()
        self.labels: dict[int, str] = {}
        # A label is any text, and a queue's name is not.
        self.queues: dict[str, Queue] = {}
        self.to_answer: deque[tuple[datetime, int]] = deque()

    def take(self, rows: list[Incoming]) -> None:
        ids = [
            requests.submit(requester=self.analyst, text=histories.text_of(row)).pk for row in rows
        ]
        self.labels |= {pk: row.labels["queue"] for pk, row in zip(ids, rows, strict=True)}
        while routing.step():
            pass
        unsure = Request.objects.filter(pk__gte=ids[0], sent_to=None).order_by("pk")
        due = clock.now() + ANSWERS_AFTER
        self.to_answer.extend((due, pk) for pk in unsure.values_list("pk", flat=True))

    def next_due(self) -> datetime | None:
        return self.to_answer[0][0] if self.to_answer else None

    def work(self) -> None:
        while self.to_answer and self.to_answer[0][0] <= clock.now():
            _, pk = self.to_answer.popleft()
            if (label := self.labels[pk]) not in self.queues:
                name = label if len(label) <= 100 and label != "front-desk" else key_of(label)
                self.queues[label] = Queue.objects.create(name=name, takes_requests=True)
            requests.send_to(pk, actor=self.analyst, queue=self.queues[label].name)

    def outcomes(self) -> Iterator[Outcome]:
        names = {queue.pk: label for label, queue in self.queues.items()}
        for pk, sent_to, reason in Request.objects.order_by("pk").values_list(
            "pk", "sent_to", "reason"
        ):
            yield (
                Outcome(False, reason, names[sent_to])
                if sent_to
                else Outcome(True, "", self.labels[pk])
            )

    def summary(self) -> Iterator[str]:
        pairs = list(zip(self.outcomes(), self.labels.values(), strict=True))
        yield f"{count(len(pairs), 'request')} for {count(len(self.queues), 'queue')}."
        for name, part in ("In all", pairs), ("In the last quarter", pairs[len(pairs) * 3 // 4 :]):
            routed = [(outcome, label) for outcome, label in part if not outcome.by_person]
            wrong = sum(outcome.queue != label for outcome, label in routed)
            line = f"{name}: {len(routed):,} of {len(part):,} ({len(routed) / len(part):.1%}) were "
            line += "routed with no person"
            yield line + (
                f", {wrong:,} of them ({wrong / len(routed):.1%}) wrongly." if routed else "."
            )
