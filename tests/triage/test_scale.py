from django.db import connection

from agents import pipeline
from common import statistics
from triage.models import Alert, Case

FAULTS = ("full", "slow", "stuck", "gone")


def test_a_verdict_costs_no_more_with_ten_thousand_alerts_in_the_tables(desk):
    def rows_read_or_steps(case):
        """SQLite counts its machine's steps, and PostgreSQL the rows that it scans."""
        if connection.vendor == "sqlite":
            steps = []
            connection.connection.set_progress_handler(lambda: steps.append(1), 10)
            desk.verdict(case, "noise")
            connection.connection.set_progress_handler(None, 0)
            return len(steps)
        with connection.cursor() as cursor:
            read = (
                "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables "
                "WHERE relname IN ('triage_alert', 'triage_case')"
            )
            cursor.execute(read)
            (before,) = cursor.fetchone()
            desk.verdict(case, "noise")
            cursor.execute(read)
            return int(cursor.fetchone()[0] - before)

    small = rows_read_or_steps(desk.alert("Fan failed", "db-1"))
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
    # PostgreSQL does this by itself, but cannot see into the test's transaction.
    connection.cursor().execute("ANALYZE")
    large = rows_read_or_steps(desk.alert("Link down", "db-2"))

    assert Case.objects.filter(verdict="noise").count() == 2
    assert large <= 1.5 * small + 50
