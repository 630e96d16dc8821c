from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection

from agents import pipeline, working
from agents.investigator import proposing
from agents.models import Run
from approvals import execution
from approvals.models import Decision, Proposal
from common import statistics
from common.text import ERASED
from console.dashboard import Dashboard
from tests.claude import finish
from tests.helpers import rule
from trail import chain
from trail.models import Entry
from triage import requests, reviews, rights
from triage.models import Alert, Case
from watchdesk import metrics
from watchdesk.erasure import retention

pytestmark = pytest.mark.by_database

FAULTS = ("full", "slow", "stuck", "gone")
GROWING = "triage_alert triage_case triage_sighting agents_run approvals_proposal".split()


def rows_read_or_steps(job, tables=GROWING):
    """SQLite counts its machine's steps, and PostgreSQL the rows that it scans."""
    if connection.vendor == "sqlite":
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        job()
        connection.connection.set_progress_handler(None, 0)
        return len(steps)
    with connection.cursor() as cursor:
        read = (
            "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables "
            "WHERE relname = ANY(%s)"
        )
        cursor.execute(read, [tables])
        (before,) = cursor.fetchone()
        job()
        cursor.execute(read, [tables])
        return int(cursor.fetchone()[0] - before)


def copies(row, **changes):
    values = {each.attname: getattr(row, each.attname) for each in row._meta.concrete_fields}
    return type(row)(**values | {"id": None} | changes)


def test_a_verdict_costs_no_more_with_ten_thousand_alerts_in_the_tables(desk):
    """Nor do routing, the metrics or retention."""

    def costs(case):
        verdict = rows_read_or_steps(lambda: desk.verdict(case, "noise"))
        desk.work()
        chain.seal()
        return {
            "verdict": verdict,
            "routing": rows_read_or_steps(lambda: requests.release_unrouted(desk.ago(days=-1))),
            "metrics": rows_read_or_steps(lambda: list(metrics.Desk().collect())),
            "retention": rows_read_or_steps(lambda: retention.erase(desk.ago(days=-1), "Old")),
        }

    small = costs(desk.alert("Fan failed", "db-1"))
    # With one title for every case, SQLite would rightly find the index of patterns useless.
    titles = [
        f"{part} {fault}"
        for part in ("Disk", "Pump", "Cache", "Queue", "Proxy")
        for fault in FAULTS
    ]
    desk.post(
        [{"title": titles[n % 20], "host": f"web-{n % 1_000}", "id": n} for n in range(10_000)]
    )
    statistics.refresh_if_grown(Case, Alert)
    pipeline.drain()
    chain.seal()
    # PostgreSQL does this by itself, but cannot see into the test's transaction.
    connection.cursor().execute("ANALYZE")
    large = costs(desk.alert("Link down", "db-2"))

    assert Case.objects.filter(verdict="noise", title=ERASED).count() == 2
    for job in small:
        assert large[job] <= 1.5 * small[job] + 50, job


def test_a_miss_reads_nothing_that_other_closers_closed(desk):
    titles = "First", "Second", "Common"
    desk.apply(rules=[rule(f'title == "{title}"', title.lower()) for title in titles])

    def cost(title):
        missed, *_ = (desk.alert(title, host) for host in "abc")
        connection.cursor().execute("ANALYZE")
        return rows_read_or_steps(
            lambda: (desk.verdict(missed, "real"), reviews.reopen_near_misses())
        )

    small = cost("First")
    desk.send([{"title": "Common", "host": f"web-{n}"} for n in range(2_000)])

    assert cost("Second") <= 1.5 * small + 50


def test_ended_runs_and_proposals_cost_the_workers_and_other_queues_nothing(desk, claude):
    claude.otherwise = finish("unclear")
    case, olga = desk.alert(), desk.browser("olga")
    desk.decide(desk.propose().json(), "sam", "reject")
    run, proposal, sam = desk.think(case), Proposal.objects.get(), desk.browser("sam")
    jobs = {
        "the model's worker": lambda: (working.step(), proposing.follow_decisions()),
        "a run": lambda: sam.get(f"/runs/{run.pk}/"),
        "another queue's agents": lambda: olga.get("/agents/"),
        "the inbox": lambda: sam.get("/inbox/"),
        "the handover": lambda: sam.get("/handover/security/"),
        "the metrics": lambda: list(metrics.Desk().collect()),
    }
    # A trigger that turns it down has the worker look at a case each time.
    desk.change_queue(investigate_when="false")

    def costs():
        desk.alert("Fan failed", f"db-{Run.objects.count()}")
        connection.cursor().execute("ANALYZE")
        return {name: rows_read_or_steps(job) for name, job in jobs.items()}

    small, other = costs(), desk.alert("Link down", "db-0")
    Run.objects.bulk_create(copies(run, case_id=other.pk) for _ in range(2_000))
    Proposal.objects.bulk_create(copies(proposal, key=uuid4()) for _ in range(2_000))
    large = costs()

    assert {
        job: (small[job], large[job]) for job in jobs if large[job] > 1.5 * small[job] + 50
    } == {}


def test_a_quiet_queues_pages_read_nothing_that_people_did_in_a_busy_one(desk, target):
    desk.change_action(http={"url": target.url})
    made = desk.propose().json()
    for name, minutes in ("sam", 1), ("sue", 2):
        desk.wait(minutes=minutes)
        desk.decide(made, name)
    execution.execute_next()
    olga, decision = desk.browser("olga"), Decision.objects.earliest("pk")
    (quiet,) = rights.queues_of(desk.user("olga"))
    board = Dashboard(decision.proposal.queue, 7)
    assert board.approval_times == [timedelta(minutes=3)]

    def costs():
        connection.cursor().execute("ANALYZE")
        return [
            rows_read_or_steps(lambda: Dashboard(quiet, 7).approval_times, ["approvals_decision"]),
            rows_read_or_steps(lambda: olga.get("/trail/?who=sam"), ["trail_entry"]),
        ]

    small = costs()
    proposals = Proposal.objects.bulk_create(
        copies(decision.proposal, key=uuid4()) for _ in range(2_000)
    )
    Decision.objects.bulk_create(copies(decision, proposal_id=each.pk) for each in proposals)
    entry = Entry.objects.filter(actor_id=decision.user_id).latest("pk")
    others = (copies(entry, queue_id=quiet.pk, actor_id=0) for _ in range(2_000))
    Entry.objects.bulk_create([*others, *(copies(entry) for _ in range(2_000))])

    for was, large in zip(small, costs(), strict=True):
        assert large <= 1.5 * was + 50
