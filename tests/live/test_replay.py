import csv
from random import Random

import pytest

from tests.live.desk import free_port

START = 1_772_409_600
HOUR = 3_600

pytestmark = pytest.mark.any_size


def replay(live, rows, columns=("time", "title", "host", "verdict")):
    with (live.folder / "history.csv").open("w") as file:
        csv.writer(file).writerows([columns, *rows])
    live.summary = live.run("replay", "history.csv", "--out", "outcomes.csv").stdout
    with (live.folder / "outcomes.csv").open() as file:
        outcomes = list(csv.DictReader(file))
    assert [int(each["row"]) for each in outcomes] == list(range(1, len(rows) + 1))
    assert all(each["reason"] for each in outcomes if each["handled_by"] == "auto")
    return outcomes


def history():
    """Two days of steady noise, and three attacks that wear its titles."""
    random = Random(3)
    rows = [
        [START + hour * HOUR + random.randrange(HOUR), title, host, "noise"]
        for hour in range(48)
        for title in ("Login failed", "Backup slow")
        for host in ("a", "b", "c")
    ]
    attacks = {
        "burst": [[START + 20 * HOUR + 1_500 + n, "Login failed", "a", "real"] for n in range(80)],
        "new host": [[START + 30 * HOUR, "Backup slow", "d", "real"]],
        "beside something new": [
            [START + 40 * HOUR + 600, "Login failed", "c", "real"],
            [START + 40 * HOUR + 900, "Shell opened", "c", "real"],
        ],
    }
    return sorted(rows + [row for each in attacks.values() for row in each]), attacks


def seen(rows, outcomes, some):
    return [
        each["handled_by"] == "person"
        for row, each in zip(rows, outcomes, strict=True)
        if row in some
    ]


def test_attacks_under_familiar_titles_reach_a_person_whatever_the_other_labels(live):
    live.env["DATABASE_URL"] = f"postgresql://127.0.0.1:{free_port()}/never"
    rows, attacks = history()

    outcomes = replay(live, rows)

    for name, attack in attacks.items():
        assert all(seen(rows, outcomes, attack)), name
    assert sum(each["handled_by"] == "auto" for each in outcomes) > 288 * 0.6
    assert "Missed: nobody saw 0 of 4" in live.summary
    assert not (live.folder / "home").exists()

    flipped = [
        [*row[:3], "real" if each["handled_by"] == "auto" else row[3]]
        for row, each in zip(rows, outcomes, strict=True)
    ]
    assert replay(live, flipped) == outcomes
    assert "It closed because: Called noise" in live.summary

    # One wrong verdict in twenty costs work, and hides no attack.
    right = outcomes
    random, other = Random(5), {"noise": "real", "real": "noise"}
    wrong = [[*row[:3], other[row[3]] if random.random() < 0.05 else row[3]] for row in rows]

    outcomes = replay(live, wrong)

    assert all(any(seen(rows, outcomes, attack)) for attack in attacks.values())
    spared, spared_if_right = (
        sum(o["handled_by"] == "auto" for o in run) for run in (outcomes, right)
    )
    assert 0 < spared < spared_if_right


def test_requests_are_routed_and_unseen_labels_change_nothing(live):
    random, words = Random(4), {"cards": "card pin chip lost", "loans": "loan rate term repay"}
    queues = random.choices(list(words), k=420)
    rows = [
        [START + 120 * n, "about my " + " ".join(random.sample(words[queue].split(), 2)), queue]
        for n, queue in enumerate(queues)
    ]
    columns = ("time", "title", "queue")

    outcomes = replay(live, rows, columns)

    assert [each["queue"] for each in outcomes] == queues
    assert sum(each["handled_by"] == "auto" for each in outcomes[-100:]) > 60
    unseen = [
        [*row[:2], "never named" if each["handled_by"] == "auto" else row[2]]
        for row, each in zip(rows, outcomes, strict=True)
    ]
    assert replay(live, unseen, columns) == outcomes


@pytest.mark.parametrize(
    ("out", "cause"), [("h.csv", "would overwrite"), ("no/o.csv", "No such file")]
)
def test_a_bad_place_for_the_outcomes_is_refused_at_once(live, out, cause):
    (live.folder / "h.csv").write_text("time,title,verdict\n1773482400,a,noise\n")

    assert cause in live.run("replay", "h.csv", "--out", out, check=False).stderr


def test_a_history_that_is_newest_first_gives_the_same_outcomes(live):
    rows = [[START + 1_800 * n, "Backup slow", "a", "noise"] for n in range(12)]

    forwards, backwards = (
        [o["handled_by"] for o in replay(live, each)] for each in (rows, rows[::-1])
    )

    assert forwards == backwards[::-1]
    assert forwards[:3] == ["person", "person", "auto"]
