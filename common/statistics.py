"""Keeps the planner from treating full tables as empty ones."""

from django.core.cache import cache
from django.db import connection, models, transaction

SMALL = 2_000
RETRY_SECONDS = 300
# Of each index. With fewer, SQLite takes a queue of a million cases for a narrow choice.
ROWS_READ = 300_000
# PostgreSQL samples 300 rows for each. Its own 100 would take seconds, and in a storm.
DETAIL = 20


def refresh_if_grown(*tables: type[models.Model]) -> None:
    """Whenever one has doubled. SQLite never does this by itself, and PostgreSQL may be late."""
    sizes = [t._default_manager.aggregate(last=models.Max("pk"))["last"] or 0 for t in tables]
    known = cache.get("analysed-at") or [0] * len(sizes)
    if any(now >= max(SMALL, 2 * then) for now, then in zip(sizes, known, strict=False)):
        cache.set("analysed-at", sizes, timeout=RETRY_SECONDS)
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute(f"PRAGMA analysis_limit={ROWS_READ}")
            else:
                cursor.execute(f"SET default_statistics_target = {DETAIL}")
            cursor.execute("ANALYZE")
            if connection.vendor == "sqlite":
                # Other connections read the new figures only when the schema changes.
                with transaction.atomic():
                    cursor.execute("CREATE VIEW analysed AS SELECT 1")
                    cursor.execute("DROP VIEW analysed")
        cache.touch("analysed-at", timeout=None)


def forget() -> None:
    """After a migration. SQLite takes an index with no statistics for a narrow one."""
    cache.delete("analysed-at")
