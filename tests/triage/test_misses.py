from math import comb
from random import Random

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from tests.helpers import rule
from triage import bounds
from triage.bounds import Stratum
from triage.models import Audit, Closings, Queue


def sampled(random, population, answers):
    """`population` has (chance, closed, real) for each stratum. `answers` says which get one."""
    strata = []
    for chance, closed, real in population:
        drawn = [n < real for n in range(closed) if random.random() < chance]
        given = [is_real for is_real in drawn if answers(random, is_real)]
        strata.append(
            Stratum(chance, closed, sum(given), len(given) - sum(given), len(drawn) - len(given))
        )
    return strata


@pytest.mark.parametrize(
    "answers",
    [lambda *_: True, lambda random, _: random.random() < 0.7, lambda _, is_real: not is_real],
    ids=["all answered", "some ignored", "the real ones put off"],
)
@pytest.mark.parametrize(
    "population",
    [
        [(0.02, 1500, 0)],
        [(0.02, 1500, 30)],
        [(0.02, 1500, 190)],
        [(0.1, 1000, 400)],
        [(0.02, 1200, 200), (0.06, 300, 0)],
        [(0.02, 1200, 0), (0.06, 300, 150)],
        [(0.03, 500, 40), (0.5, 100, 20), (1, 20, 5)],
    ],
)
def test_the_interval_covers_the_truth_at_least_95_times_in_100(population, answers):
    random, truth, runs = Random(1), sum(real for *_, real in population), 600

    intervals = [bounds.interval(sampled(random, population, answers)) for _ in range(runs)]

    assert sum(low <= truth <= high for low, high in intervals) >= 0.95 * runs


def test_the_estimate_is_unbiased_with_unequal_chances():
    random, population = Random(2), [(0.02, 1200, 100), (0.2, 300, 100)]

    estimates = [bounds.estimate(sampled(random, population, lambda *_: True)) for _ in range(600)]

    assert sum(estimates) / 600 == pytest.approx(200, rel=0.05)


def test_the_bounds_are_exact_and_no_wider_than_they_must_be():
    # 0.98 ** 182 is just over 2.5%, and 0.98 ** 183 just under.
    assert bounds.interval([Stratum(0.02, 10_000, clean=200)]) == (0, 182)
    assert bounds.interval([Stratum(0.02, 50)]) == (0, 50)
    assert bounds.interval([Stratum(1, 50, real=3, clean=45, waiting=2)]) == (3, 5)
    assert bounds.interval([]) == (0, 0)

    def chance_of(hits, cases):
        return sum(comb(cases, n) * 0.1**n * 0.9 ** (cases - n) for n in hits)

    fitting = [
        m
        for m in range(10, 300)
        if min(chance_of(range(11), m), 1 - chance_of(range(10), m)) > 0.025
    ]
    assert bounds.interval([Stratum(0.1, 10_000, real=10, clean=990)]) == (fitting[0], fitting[-1])


def test_it_says_how_many_more_audits_would_halve_the_bound():
    assert bounds.to_halve_the_margin([Stratum(0.02, 10_000, clean=200)]) == (200, 90, 2)
    assert bounds.to_halve_the_margin([Stratum(0.02, 10_000, clean=190, waiting=10)])[0] == 10
    assert bounds.to_halve_the_margin([Stratum(1, 5, clean=5)]) is None


@pytest.mark.fair_draws
def test_the_page_estimates_misses_as_a_share_of_all_real_cases(desk):
    for n in range(6):
        desk.verdict(desk.alert("Seen", f"h{n}"), "real")
    desk.apply(rules=[rule('title == "Closed"')])
    desk.change_queue(audit_rate=1 / 3)
    desk.send(
        [{"title": "Closed", "host": f"h{n}", "time": desk.ago(hours=3 * n)} for n in range(100)]
    )
    *clean, hit = Audit.objects.all()
    for audit in clean:
        desk.verdict(audit.case, "noise", by="sue")
    by_chance = next(case for case in desk.cases() if case.closer and not case.audits.exists())
    desk.verdict(by_chance, "real")

    desk.verdict(hit.case, "real", by="sue")

    report = desk.call("ana", "/queues/security/misses").json()
    whole = report["whole"]
    assert (whole["closed"], whole["found"], whole["caught"], whole["estimate"]) == (100, 1, 6, 2)
    assert (whole["known"], whole["share"], whole["interval"]) == (2, 2 / 8, [2, 8])
    assert whole["share_interval"] == [2 / 8, 8 / 14]
    assert report["by_closer"] == {"rule:known": whole}
    page = desk.browser("ana").get("/misses/", follow=True)
    assertContains(page, "About 25%")
    assertContains(page, "95% interval: 25% to 57%")


@pytest.mark.parametrize(
    ("audits", "words"), [(0, "Too few audits"), (40, "The audits found none")]
)
def test_the_page_never_shows_a_bare_zero(desk, audits, words):
    real = desk.alert()
    desk.verdict(real, "real")
    common = {"queue": Queue.objects.get(name="security"), "closer": "rule:a", "chance": 0.02}
    Closings.objects.create(day=desk.time.now.date(), cases=2_000, **common)
    times = dict.fromkeys(["drawn_at", "ready_at", "answered_at"], desk.time.now)
    Audit.objects.bulk_create(
        Audit(case=real, verdict="noise", **common, **times) for _ in range(audits)
    )

    page = desk.browser("sam").get("/misses/security/")

    assertContains(page, words)
    assertContains(page, "Up to 182")
    assertNotContains(page, ">0%")
    assertNotContains(page, " 0%")
