import random
import subprocess
import sys
from math import exp

import pytest

from agents.router.threshold import WINDOW, Outcome, audit_chance, threshold


def live(seed, *, size=6000, floor=0.003, changed_at=None, target=0.02):
    """Routes made-up guesses. Gives, for each, whether it was routed and whether it was right."""
    luck = random.Random(seed)
    outcomes, results, lowest = [], [], None
    for number in range(size):
        if number % 250 == 0:
            lowest = threshold(outcomes[-WINDOW:], target)
        odds = luck.gauss(3, 2)
        confidence = 1 / (1 + exp(-odds))
        slips = 0.3 if changed_at and number >= changed_at else floor
        right = luck.random() >= max(slips, 1 / (1 + exp(1.6 * odds)))
        is_sure = lowest is not None and confidence >= lowest
        chance = audit_chance(confidence, lowest) if is_sure else 1.0
        is_routed = luck.random() >= chance
        outcomes.append(Outcome(confidence, chance, None if is_routed else right))
        results.append((is_routed, right))
    return results


def shares(results):
    routed = [right for is_routed, right in results if is_routed]
    return len(routed) / len(results), routed.count(False) / max(1, len(routed))


def test_most_is_routed_and_the_target_holds_on_most_desks():
    figures = [shares(live(seed)[3000:]) for seed in range(6)]

    assert min(routed for routed, _ in figures) > 0.65
    assert sum(misrouted <= 0.02 for _, misrouted in figures) >= 5


def test_a_stricter_target_routes_less():
    strict, usual = (shares(live(1, size=3000, target=t)[1500:]) for t in (0.005, 0.02))

    assert 0 < strict[0] < usual[0]
    assert strict[1] < usual[1]


def test_routing_stops_where_even_sure_guesses_are_often_wrong():
    assert shares(live(1, size=3000, floor=0.1)[1000:])[0] == 0


def test_routing_stops_after_a_sudden_change():
    results = live(1, size=7000, changed_at=5000)

    assert shares(results[4000:5000])[0] > 0.65
    assert shares(results[6000:])[0] < 0.05


@pytest.mark.parametrize(
    "outcomes",
    [
        [],
        [Outcome(0.99, 1.0, True)] * 10,
        [Outcome(0.99, 1.0, None)] * 1000,
        [Outcome(0.99, 1.0, False)] * 1000,
        [Outcome(0.0, 1.0, True)] * 1000,
    ],
    ids=["none", "few", "unanswered", "wrong", "unsure"],
)
def test_nothing_is_routed_without_evidence(outcomes):
    assert threshold(outcomes) is None


def test_a_target_of_zero_routes_nothing():
    assert threshold([Outcome(1.0, 1.0, True)] * 1000, target=0) is None


def test_a_flawless_record_does_not_let_a_toss_up_through():
    assert 0.6 < threshold([Outcome(1.0, 1.0, True)] * 1000) < 1


def test_unanswered_requests_do_not_hide_the_errors_that_audits_found():
    audits = [Outcome(0.99, 0.02, number % 5 > 0) for number in range(100)]
    outcomes = [o for audit in audits for o in [audit, *[Outcome(0.99, 0.02, None)] * 49]]

    assert threshold(outcomes) is None


def test_every_guess_may_be_audited_and_doubtful_ones_most():
    chances = [audit_chance(confidence, 0.8) for confidence in (0.8, 0.9, 0.99, 1.0)]

    assert chances == sorted(set(chances), reverse=True)
    assert all(0 < chance < 1 for chance in [*chances, audit_chance(1.0, 1.0)])


def test_a_web_process_gets_the_threshold_without_the_numeric_libraries():
    code = "import sys, agents.router.threshold; sys.exit('numpy' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
