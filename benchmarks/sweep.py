"""Times every page, API call and command at both sizes, and lists the slowest.

python -m benchmarks.sweep [--cases 100000 1000000] [--size default scaled]
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from benchmarks import filling, outside, routes
from benchmarks.asking import MOST, Asker
from benchmarks.harness import Desk, milliseconds, scratch_desk
from benchmarks.posting import HASHED, ROUNDS, Jobs

ONCE = "A miss with all the closed cases near it, timed once"
# A real one takes longer. One that answered at once would keep its worker on a core.
MODEL_SECONDS = 1.0


def commands(desk: Desk) -> Iterator[tuple[str, float]]:
    config = desk.home / "desk.yaml"
    for arguments in ["--help"], ["token", "--user", "ana"], ["apply", config], ["invite", "ana"]:
        started = time.perf_counter()
        desk.run(*arguments)
        yield f"watchdesk {arguments[0]}", (time.perf_counter() - started) * 1000


def measure(desks: list[Desk]) -> dict[str, list[float]]:
    """The changes go first, beside the reviews that they cause. Those end before the reads."""
    for desk in desks:
        desk.model_seconds = MODEL_SECONDS
        desk.start(workers=1)
    askers = [Asker(desk) for desk in desks]
    times = in_rounds([asker.changes() for asker in askers])
    for desk in desks:
        # They give way to people, and on the large desk would take most of an hour.
        desk.sql("DELETE FROM triage_review")
        desk.wait_until_judged()
        desk.wait_until_investigated()
    times |= in_rounds([asker.modelled() for asker in askers])
    times |= in_rounds([asker.reads() for asker in askers])
    times |= in_rounds([asker.forms.on_config() for asker in askers])
    times |= in_rounds([asker.forms.on_signing_in() for asker in askers])
    times |= in_rounds([asker.at_the_limit() for asker in askers])
    # In turn, or each desk would share the cores with the other's long review.
    alone = [_last_of_all(asker) for asker in askers]
    return times | {name: [each[name] for each in alone] for name in alone[0]}


def _last_of_all(asker: Asker) -> dict[str, float]:
    times = {name: took for name, (took,) in in_rounds([asker.upheavals()]).items()}
    times[ONCE] = milliseconds(asker.miss(), 1)[0]
    asker.desk.stop()
    return times


def in_rounds(jobs: list[Jobs]) -> dict[str, list[float]]:
    """Each round asks once for everything, so that a slow spell of the machine falls on all."""
    listed = list(map(dict, jobs))
    rounds = [
        {name: [milliseconds(each[name], 1)[0] for each in listed] for name in listed[0]}
        for _ in range(ROUNDS)
    ]
    return {
        name: list(map(median, zip(*(each[name] for each in rounds), strict=True)))
        for name in listed[0]
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--size", nargs="+", default=["default", "scaled"])
    options = parser.parse_args()
    for size in options.size:
        with ExitStack() as stack:
            desks = []
            for cases in options.cases:
                desk = stack.enter_context(scratch_desk(scaled=size == "scaled"))
                stack.enter_context(outside.equipped(desk))
                desks.append(filling.filled(desk, cases, with_requests=True))
                filling.add_proposals(desk, "wipe")
            rows = measure(desks)
            apart, left_out = (ONCE, f"{MOST} cases:", HASHED), routes.unasked(desk)
            medians = [times for name, times in rows.items() if not name.startswith(apart)]
            slowest, growth = max(map(max, medians)), [each[-1] / each[0] for each in medians]
            for alike in zip(*map(commands, desks), strict=True):
                rows[alike[0][0]] = [took for _, took in alike]
        heads = [f"Median ms, {size}", *(f"{cases:,}" for cases in options.cases), "Growth"]
        print(f"\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
        for name, times in sorted(rows.items(), key=lambda row: -max(row[1])):
            cells = " | ".join(f"{each:.1f}" for each in times)
            print(f"| `{name}` | {cells} | {times[-1] / times[0]:.1f}× |")
        print(
            f"\nOf {len(growth)} medians, the slowest is {slowest:.0f} ms, "
            f"and the most that one grows is {max(growth):.1f}×. "
            f"The commands, passwords, the miss that is timed once and the calls on {MOST} cases "
            f"are apart.\n\nNever asked for: {', '.join(left_out)}"
        )


if __name__ == "__main__":
    main()
