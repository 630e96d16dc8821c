"""`make bench`: Watchdesk against Alerta, in one run on one PostgreSQL.

python -m benchmarks.compare [--cases 1000000] [--only intake|desk] [--rounds 3]
"""

import argparse
import sys
from collections.abc import Iterator
from functools import partial
from statistics import median_low

from benchmarks import alerta, filling, intake
from benchmarks.harness import WEB_WORKERS, median, scratch_desk
from benchmarks.intake import WORKS, Result, Work

TARGET = 20


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def head(*cells: str) -> None:
    print(f"\n| {' | '.join(cells)} |\n|{'---|' * len(cells)}")


def ours(work: Work, *, scaled: bool) -> Result:
    with scratch_desk(scaled=scaled) as desk:
        desk.start(WEB_WORKERS if scaled else 1)
        return whole("Watchdesk", intake.of_watchdesk(desk, work))


def theirs(work: Work, *, pooled: bool) -> Result:
    with alerta.running(pooled=pooled) as server:
        return whole("Alerta", intake.of_alerta(server, work))


def whole(product: str, result: Result) -> Result:
    if result.stored != result.sent:
        sys.exit(f"{product} stored {result.stored:,} of {result.sent:,} alerts.")
    return result


def compare_intake(rounds: int) -> None:
    details = []
    others = ("Default size", "PgBouncer")
    head("Alerts a second", "Watchdesk", "Alerta", "Ratio", "Each round", "Target", *others)
    for work in WORKS:
        # The machine's speed drifts, so each ratio is of two runs that follow each other.
        pairs = [(ours(work, scaled=True), theirs(work, pooled=False)) for _ in range(rounds)]
        ratios = [we.per_second / they.per_second for we, they in pairs]
        we, they = pairs[ratios.index(ratio := median_low(ratios))]
        results = {"Watchdesk": we, "Alerta": they, "Default size": ours(work, scaled=False)}
        if alerta.has_pgbouncer():
            results["Alerta with PgBouncer"] = theirs(work, pooled=True)
        rates = [f"{each.per_second:,.0f}" for each in results.values()]
        each_round = ", ".join(f"{each:.1f}" for each in ratios)
        row(work.name, *rates[:2], f"{ratio:.1f}×", each_round, f"{work.target}×", *rates[2:])
        details += [(work.name, name, result) for name, result in results.items()]
    head("Work", "Product", "CPU s a 1,000", "Bytes an alert", "MB", "Stored")
    for name, product, each in details:
        cost = (f"{each.cpu_seconds_a_thousand:.2f}", f"{each.bytes_an_alert:,.0f}")
        row(name, product, *cost, f"{each.megabytes:.0f}", f"{each.stored:,} of {each.sent:,}")


def alerta_times(cases: int) -> Iterator[float]:
    with alerta.running() as server:
        filling.fill_alerta(server, cases)
        client = alerta.client(server)
        queue = "/alerts?status=open&page-size=50&sort-by=lastReceiveTime"
        ids = [each["id"] for each in client.get(queue).json()["alerts"]]
        assert client.get("/alerts?q=proxy").json()["alerts"]
        for path in queue, "/alerts?q=proxy", "/alerts?q=absent":
            yield median(partial(client.get, path), 5)
        yield median(lambda: client.put(f"/alert/{ids.pop()}/action", json={"action": "ack"}), 5)


def our_times(cases: int) -> Iterator[tuple[float, float]]:
    """Of the API call, as Alerta's are, and of the page."""
    with scratch_desk(scaled=True) as desk:
        filling.filled(desk, cases).start()
        ana = desk.signed_in("ana")
        ids = [case["id"] for case in ana.get("/api/v1/cases?state=open").json()["items"]]
        assert ana.get("/api/v1/cases?state=open&q=proxy").json()["items"]
        for query in "", "q=proxy", "q=absent":
            call, page = f"/api/v1/cases?state=open&{query}", f"/queues/main/?{query}"
            yield median(partial(ana.get, call)), median(partial(ana.get, page))
        form, htmx = {"do": "noise"}, {"HX-Request": "true"}
        yield (
            median(
                lambda: ana.post(f"/api/v1/cases/{ids.pop()}/verdict", json={"verdict": "noise"})
            ),
            median(lambda: ana.post(f"/cases/{ids.pop()}/act/", data=form, headers=htmx)),
        )


def compare_desks(cases: int) -> None:
    names = ["First queue page", "Search, common word", "Search, no match", "A verdict"]
    measured = zip(names, list(our_times(cases)), list(alerta_times(cases)), strict=True)
    head(f"ms, {cases:,} open", "Watchdesk's API", "Its page", "Alerta's API", "Ratios", "Target")
    for name, (call, page), other in measured:
        ratios = f"{other / call:.1f}×, {other / page:.1f}×"
        row(name, f"{call:.0f}", f"{page:.0f}", f"{other:,.0f}", ratios, f"{TARGET}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["intake", "desk"])
    parser.add_argument("--rounds", type=int, default=3, help="of intake; the median is shown")
    options = parser.parse_args()
    alerta.install()
    if options.only != "desk":
        compare_intake(options.rounds)
    if options.only != "intake":
        compare_desks(options.cases)


if __name__ == "__main__":
    main()
