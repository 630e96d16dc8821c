"""Times every page, API call and command at both sizes, and lists the slowest.

python -m benchmarks.sweep [--cases 100000 1000000] [--size default scaled]
"""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from statistics import median

import httpx2

from benchmarks import filling
from benchmarks.harness import Desk, milliseconds, scratch_desk

REPEATS = 12
HTMX = {"HX-Request": "true"}
Job = Callable[[], httpx2.Response]
QUEUE_VIEWS = (
    "tab=open tab=mine tab=late tab=snoozed tab=auto tab=closed tab=all q=proxy q=absent "
    "q=host-1-123 q=proxy+fan+sudo tab=all&q=roxy severity=high entity=host-1-123 owner=nobody "
    "source=feed tab=all&outcome=auto tab=all&outcome=noise tab=all&state=open tab=all&took=1 "
    "severity=critical source=other tab=all&outcome=expected tab=all&took=5 until=2020-01-01 "
    "tab=closed&q=proxy tab=auto&severity=high q=host-2- q=host-10-11 "
    "q=zq q=99 q=é q=z q=日本 q=--- q=-+9 q=host-2 q=-77 q=proxy+fan q=proxy+fan+sudo+mail "
    "tab=auto&q=proxy tab=late&q=proxy tab=mine&q=host-2- severity=critical&q=proxy"
).split()
PAGES = (
    "/ /inbox/ /notices/ /sidebar/ /dashboard/main/ /handover/main/ /queues/main/batch/ "
    "/queues/main/arrivals/?loaded={now} /queues/main/?after={case} /entity/?name=host-1-123 "
    "/cases/{case}/ /cases/{case}/split/ /cases/{case}/record/ /cases/{case}/choices/ /approvals/ "
    "/approvals/{proposal}/ /approvals/new/?case={case} /audits/ /misses/main/ /rules/ "
    "/rules/new/?case={case} /sources/ /sources/feed/ /sources/feed/mapping/ /upload/ /agents/ "
    "/runbooks/?q=disk /requests/ /trail/ /trail/?kind=proposal /trail/?who=ana "
    "/trail/?case={case} /exports/ /profile/ /people/ /admin/ /admin/config/queues/ /healthz"
).split()
CALLS = (
    "cases cases?state=open cases?state=closed cases?limit=200 cases?q=proxy cases?q=absent "
    "cases?q=host-2- cases?q=host-1-123 cases/{case} proposals/{proposal} actions "
    "queues/main/misses runbooks?q=disk"
).split()


def jobs(desk: Desk) -> Iterator[tuple[str, Job]]:
    desk.run("invite", "sam", "--admin")
    ana, sam = desk.signed_in("ana"), desk.signed_in("sam")
    ids = [case["id"] for case in ana.get("/api/v1/cases?state=open&limit=200").json()["items"]]
    case = ids.pop()
    action = {"action": "act", "reason": "For the benchmark.", "case": case}
    yield "POST /api/v1/proposals", partial(ana.post, "/api/v1/proposals", json=action)
    waiting = [ana.post("/api/v1/proposals", json=action).json() for _ in range(REPEATS + 1)]

    def reject() -> httpx2.Response:
        proposal = waiting.pop()
        decision = {"decision": "reject", "reason": "No.", "digest": proposal["digest"]}
        return sam.post(f"/api/v1/proposals/{proposal['id']}/decisions", json=decision)

    yield "POST /api/v1/proposals/ID/decisions", reject
    yield "POST /api/v1/requests", partial(ana.post, "/api/v1/requests", json={"text": "A chair."})

    def deed(name: str, body: dict[str, object]) -> httpx2.Response:
        return ana.post(f"/api/v1/cases/{ids.pop()}/{name}", json=body)

    deeds: dict[str, dict[str, object]] = {
        "verdict": {"verdict": "noise"},
        "claim": {},
        "snooze": {"minutes": 600},
        "assign": {"to": "sam"},
        "comments": {"text": "@sam"},
    }
    for name, body in deeds.items():
        yield f"POST /api/v1/cases/ID/{name}", partial(deed, name, body)
    yield "POST /api/v1/cases/ID/verdict, real", partial(deed, "verdict", {"verdict": "real"})
    yield "POST /api/v1/cases/ID/merge", lambda: deed("merge", {"cases": [ids.pop()]})

    def answer() -> httpx2.Response:
        form = {"do": "noise", "next": str(ids[-2])}
        return ana.post(f"/cases/{ids.pop()}/act/", data=form, headers=HTMX)

    yield "A verdict, and the next case", answer
    yield "A case's pane", partial(ana.get, f"/cases/{case}/", headers=HTMX)
    now = int(datetime.now(UTC).timestamp() * 1e6)
    paths = [*(f"/queues/main/?{view}" for view in QUEUE_VIEWS), *PAGES]
    for path in *paths, *(f"/api/v1/{call}" for call in CALLS):
        yield path, partial(sam.get, path.format(case=case, proposal=waiting[0]["id"], now=now))


def commands(desk: Desk) -> Iterator[tuple[str, float]]:
    config = desk.home / "desk.yaml"
    for arguments in ["--help"], ["token", "--user", "ana"], ["apply", config], ["invite", "ana"]:
        started = time.perf_counter()
        desk.run(*arguments)
        yield f"watchdesk {arguments[0]}", (time.perf_counter() - started) * 1000


def measure(desks: list[Desk]) -> dict[str, list[float]]:
    """The changes go first, beside the reviews that they cause. The reads wait for those to end."""
    for desk in desks:
        desk.start(workers=1)
    listed = [dict(jobs(desk)) for desk in desks]
    reads = [name for name in listed[0] if name.startswith("/")]
    times = in_rounds(listed, [name for name in listed[0] if name not in reads])
    for desk in desks:
        desk.wait_until_judged()
    times |= in_rounds(listed, reads)
    for desk in desks:
        desk.stop()
    return times


def in_rounds(listed: list[dict[str, Job]], names: list[str]) -> dict[str, list[float]]:
    """Each round asks once for everything, so that a slow spell of the machine falls on all."""
    rounds = [
        {name: [milliseconds(each[name], 1)[0] for each in listed] for name in names}
        for _ in range(REPEATS)
    ]
    return {
        name: list(map(median, zip(*(each[name] for each in rounds), strict=True)))
        for name in names
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--size", nargs="+", default=["default", "scaled"])
    options = parser.parse_args()
    for size in options.size:
        with ExitStack() as stack:
            desks = [
                filling.filled(stack.enter_context(scratch_desk(scaled=size == "scaled")), cases)
                for cases in options.cases
            ]
            rows = measure(desks)
            slowest, growth = max(map(max, rows.values())), [t[-1] / t[0] for t in rows.values()]
            for alike in zip(*map(commands, desks), strict=True):
                rows[alike[0][0]] = [took for _, took in alike]
        heads = [f"Median ms, {size}", *(f"{cases:,}" for cases in options.cases), "Growth"]
        print(f"\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
        for name, times in sorted(rows.items(), key=lambda row: -max(row[1])):
            cells = " | ".join(f"{each:.1f}" for each in times)
            print(f"| `{name}` | {cells} | {times[-1] / times[0]:.1f}× |")
        print(
            f"\nOf {len(growth)} pages and calls, the slowest takes {slowest:.0f} ms, "
            f"and the most that one grows is {max(growth):.1f}×."
        )


if __name__ == "__main__":
    main()
