"""Drills both sizes side by side, prints a table, and fails if a promise was broken."""

import argparse
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random

from drills import reckoning
from drills.faults import Fault, Faults, plans
from drills.load import Load
from drills.rig import Rig
from drills.waiting import Stuck, until

SIZES = ("default", "scaled")
Counts = dict[str, int]


def drill(folder: Path, seed: int, plan: list[Fault]) -> tuple[Counts, Counts]:
    """Returns its figures and its breaches."""
    folder.mkdir()
    with ExitStack() as stack:
        rig = Rig(folder, stack, scaled=folder.name == "scaled")
        load = Load(rig, seed)
        stack.callback(load.stop)
        faults, slowest = Faults(rig, load, Random(seed)), 0.0
        faults.await_triage()
        for number, fault in enumerate(plan, start=1):
            print(f"{folder.name} {number}/{len(plan)}: {fault.__name__}", file=sys.stderr)
            fault(faults)
            ended = time.monotonic()
            faults.await_triage()
            slowest = max(slowest, time.monotonic() - ended)
        load.stop()
        # What is still unfinished then is counted as a breach.
        with suppress(Stuck):
            until("all work is done", lambda: _is_done(rig), pause=0.25)
        for reply in load.wrong_replies:
            print(f"{folder.name}: {reply}", file=sys.stderr)
        figures = {"Faults": len(plan), "Slowest recovery, ms": round(slowest * 1000)}
        counts = figures | reckoning.figures(rig, load), reckoning.breaches(rig, load)
        rig.desk.run("trail", "verify")
        return counts


def _is_done(rig: Rig) -> bool:
    """The clock is hurried on meanwhile, so that leases and deadlines need not be sat out."""
    rig.clock.jump(8)
    return not any(reckoning.unfinished(rig).values())


def main() -> None:
    parser = argparse.ArgumentParser(prog="make drill", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=100, help="16 has every kind; default: 100")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="watchdesk-drill-"))
    print(f"Logs are in {folder}, and stay there if it fails.", file=sys.stderr)
    with ThreadPoolExecutor() as pool:
        folders, seeds = [folder / size for size in SIZES], [options.seed] * len(SIZES)
        results = list(pool.map(drill, folders, seeds, plans(options.seed, options.faults)))
    print("| | Default | Scaled |\n|---|---|---|")
    for default, scaled in zip(*results, strict=True):
        for name in default | scaled:
            print(f"| {name} | {default.get(name, 0):,} | {scaled.get(name, 0):,} |")
    if any(any(breaches.values()) for _, breaches in results):
        sys.exit("A promise was broken.")
    print("The trail verifies at both sizes.")
    shutil.rmtree(folder)


main()
