import sqlite3
import subprocess
import sys
from contextlib import closing

GROW = """
from django.db import connection
from common import statistics
from triage.models import Review

Review.objects.bulk_create(Review(of="queue", subject=n) for n in range(statistics.SMALL))
connection.cursor().execute("INSERT INTO things SELECT 1, id, 0 FROM triage_review")
statistics.refresh_if_grown(Review)
"""
THINGS = """
CREATE TABLE things (a, b, c); CREATE INDEX by_a ON things (a); CREATE INDEX by_b ON things (b);
INSERT INTO things VALUES (1, 1, 0), (2, 1, 0), (3, 1, 0); ANALYZE;
"""


def test_an_open_sqlite_connection_plans_by_what_another_has_measured(tmp_path):
    def shell(code):
        command = [sys.executable, "-m", "watchdesk", "shell", "--no-imports", "-c", code]
        subprocess.run(command, env={"WATCHDESK_HOME": str(tmp_path)}, check=True)

    def index_taken(db):
        db.execute("SELECT count(*) FROM things").fetchall()
        return db.execute(
            "EXPLAIN QUERY PLAN SELECT * FROM things WHERE a = 1 AND b = 1"
        ).fetchone()

    shell("from watchdesk import schema; schema.ensure()")
    with closing(sqlite3.connect(tmp_path / "watchdesk.sqlite3", cached_statements=0)) as db:
        db.executescript(THINGS)
        assert "by_a" in index_taken(db)[-1]

        shell(GROW)

        assert "by_b" in index_taken(db)[-1]
