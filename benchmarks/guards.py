"""Replays histories with one guard off at a time, or with an analyst who errs, and scores each.

python -m benchmarks.guards SCORER HISTORY [HISTORY ...]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from datetime import timedelta
from io import StringIO
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

GUARDS = "agents.learner.guards"
WITHOUT: dict[str, dict[str, object]] = {
    "`burst`": {f"{GUARDS}.SMALLEST_BURST": 10**9},
    "`new_entity`": {f"{GUARDS}.Limits._is_spreading": lambda _: True},
    "`silence`": {f"{GUARDS}.SILENCE": timedelta.max},
    "`near_real` for like titles": {"triage.neighbours._alike": lambda *_: False},
    "`near_real`": {"triage.neighbours.Real.casts_doubt_on": lambda *_, **__: False},
}
ERRING = "5% of verdicts wrong"


def replay(variant: str, history: Path, out: Path) -> None:
    """Run it in a process of its own: it sets Django up on a scratch desk."""
    import django
    from django.core.management import call_command

    with tempfile.TemporaryDirectory() as home:
        os.environ.update(DJANGO_SETTINGS_MODULE="watchdesk.replay.settings", WATCHDESK_HOME=home)
        django.setup()
        for target, value in WITHOUT.get(variant, {}).items():
            patch(target, value).start()
        if variant == ERRING:
            random = Random(1)
            from watchdesk.replay.alerts import AlertDesk

            right = AlertDesk.is_real

            def erring(*arguments: Any) -> bool:
                return right(*arguments) != (random.random() < 0.05)

            patch.object(AlertDesk, "is_real", erring).start()
        call_command("replay", history, "--out", out, stdout=StringIO())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("histories", type=Path, nargs="+")
    options = parser.parse_args()
    for variant in *WITHOUT, ERRING:
        with tempfile.TemporaryDirectory() as folder:
            pairs = [(each, Path(folder, f"{n}.csv")) for n, each in enumerate(options.histories)]
            for pair in pairs:
                process = get_context("spawn").Process(target=replay, args=(variant, *pair))
                process.start()
                process.join()
            command = [sys.executable, options.scorer, *(path for pair in pairs for path in pair)]
            score = json.loads(subprocess.check_output(command))
        print(
            f"| {variant if variant == ERRING else f'Without {variant}'} "
            f"| {score['noise_spared_pct']:.1f}% | {score.get('real_units_missed', 0)} "
            f"| {score.get('attack_steps_missed', 0)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
