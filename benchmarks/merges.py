"""Counts the merges that cover the attack in a history.

    python -m benchmarks.merges HISTORY [OUTCOMES]

It replays the history. Then, from the earliest real case that is not yet merged, it takes the group
that is offered among all the cases that people were shown, until no real case is left.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import django
from django.core.management import call_command


def report(history: Path) -> None:
    from triage import intrusions
    from triage.models import Case
    from triage.vocabulary import Verdict

    shown = Case.objects.exclude(verdict="")
    real = list(shown.filter(verdict=Verdict.REAL).order_by("first_seen", "pk"))
    taken: set[int] = set()
    merges = alone = 0
    for case in real:
        if case.pk not in taken:
            group = intrusions.offered(case, [], partial(shown.exclude, pk__in=taken))
            taken |= {case.pk, *(each.pk for each in (group.cases if group else []))}
            merges, alone = merges + bool(group), alone + (not group)
    print(f"| {history.name} | {len(real)} | {merges} | {alone} | {len(taken) - len(real)} |")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(WATCHDESK_HOME=home, DJANGO_SETTINGS_MODULE="watchdesk.replay.settings")
        django.setup()
        out = sys.argv[2] if sys.argv[2:] else Path(home, "outcomes.csv")
        call_command("replay", sys.argv[1], "--out", out, stdout=sys.stderr)
        print("| History | Real cases | Merges | Left alone | Noise cases offered with them |")
        report(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
