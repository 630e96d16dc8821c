"""Invented requests, and the generated people who send them on and see them through."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from random import Random

from accounts.models import User
from agents.router import routing
from triage import lifecycle, requests, verdicts
from watchdesk.demo.traffic import Deed

# For each queue: ways to ask, and things to ask about.
# fmt: off
WANTS = {
    "it-help": (
        ["My {} is broken", "The {} stopped working", "Can someone look at my {}?",
         "I need a new {}", "My {} will not turn on"],
        ["laptop", "monitor", "keyboard", "headset", "docking station", "phone", "charger"],
    ),
    "access": (
        ["Please give me access to {}", "I am locked out of {}", "I cannot sign in to {}",
         "Could you reset my password for {}?", "I need permission to edit {}"],
        ["the wiki", "the VPN", "the sales dashboard", "the shared drive", "the code repository"],
    ),
    "finance": (
        ["When will my {} be paid?", "Please reimburse my {}", "Who needs the receipt for my {}?",
         "The invoice for my {} is wrong", "Who approves the cost of my {}?"],
        ["train ticket", "hotel stay", "conference fee", "team lunch", "taxi ride"],
    ),
}
# fmt: on
OPENINGS = ["", "", "Hi! ", "Good morning. ", "Sorry to bother you. ", "Urgent: "]
ENDINGS = ["", "", " Thanks.", " It is needed by Friday.", " I asked last week too."]
A_SHIFT, SHIFTS = 24, 13
LEFT_WAITING = [
    "I am locked out of the sales dashboard. Thanks.",
    "Good morning. My headset will not turn on",
    "I paid for a second monitor myself. Is that all right, and who should know?",
]


def deeds(random: Random, start: datetime, end: datetime) -> Iterator[Deed]:
    for shift in range(SHIFTS):
        yield start + (end - start) * (shift + 0.5) / (SHIFTS + 1), partial(_work_a_shift, random)
    for ago, text in enumerate(reversed(LEFT_WAITING), start=1):
        yield end - timedelta(minutes=11 * ago), partial(_ask, "riley", [text])


def _work_a_shift(random: Random) -> None:
    wanted = random.choices(list(WANTS), k=A_SHIFT)
    texts = []
    for queue in wanted:
        asking, things = WANTS[queue]
        sentence = random.choice(asking).format(random.choice(things))
        texts.append(random.choice(OPENINGS) + sentence + random.choice(ENDINGS))
    ben = User.objects.get(username="ben")
    for case_id, queue in zip(_ask("intranet", texts), wanted, strict=True):
        if lifecycle.waiting().get(pk=case_id).queue.name != queue:
            requests.send_to(case_id, actor=ben, queue=queue)
        verdicts.resolve(case_id, actor=ben)


def _ask(name: str, texts: list[str]) -> list[int]:
    requester = User.objects.get(username=name)
    ids = [requests.submit(requester=requester, text=text).pk for text in texts]
    while routing.step():
        pass
    return ids
