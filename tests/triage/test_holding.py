"""A close takes in alerts without being judged again. That must never change the outcome."""

import os
import random

import pytest
from django.db import transaction

from agents import pipeline
from tests.helpers import rule
from triage import lifecycle
from triage.models import Case

HOSTS, TITLES = ["web-1", "web-2"], ["Disk 1 full", "Disk 1 full", "Disk 2 full", "Fan slow"]


def disturb(desk, choose):
    host, cases = choose.choice(HOSTS), desk.cases()
    level = choose.choice(["low", "low", "high", "critical"])
    choose.choice(
        [
            lambda: desk.wait(minutes=choose.choice([1, 10, 70])),
            lambda: desk.switch(closing_stopped=choose.random() < 0.3),
            lambda: desk.switch(learned_closing=choose.random() < 0.8),
            lambda: desk.apply(assets=[{"name": host, "criticality": level}]),
            lambda: desk.apply(rules=[rule(f'host == "{host}" && severity == "{level}"')]),
            lambda: desk.verdict(choose.choice(cases[-4:]), "real", "sam"),
            lambda: desk.verdict(choose.choice(cases[-4:]), "noise", "sam"),
            lambda: desk.teach("Fan slow", host, choose.choice(["real", "noise"])),
        ]
    )()
    pipeline.judge_expired()
    pipeline.drain()


@pytest.mark.promise(2)
@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_EXAMPLES", 3))))
def test_what_joins_a_closed_case_would_have_closed_if_it_were_judged(desk, seed):
    choose, joined = random.Random(seed), 0
    desk.switch(learned_closing=True)
    for host in HOSTS:
        desk.teach(TITLES[0], host, times=3)
    odd = [{"state": "firing"}, {"state": "resolved"}, {"severity": "high"}, {"user": "eve"}]

    for step in range(40):
        if step > 9 and choose.random() < 0.25:
            disturb(desk, choose)
        case = desk.alert(
            choose.choice(TITLES), choose.choice(HOSTS), **choose.choice([{}] * 12 + odd)
        )
        if case.closer:
            joined += case.alert_count > 1
            with transaction.atomic():
                lifecycle.judge_again(Case.objects.filter(pk=case.pk))
                pipeline.drain()
                assert Case.objects.values_list("state", "guard").get(pk=case.pk) == ("closed", "")
                transaction.set_rollback(True)
        elif not case.is_closed:
            desk.verdict(case, "noise", "sam")
            desk.wait(minutes=2)

    assert joined
