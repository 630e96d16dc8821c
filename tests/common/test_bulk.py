from datetime import UTC, datetime, timedelta, timezone

import pytest
from django.db import connection
from hypothesis import example, given
from hypothesis import strategies as st

from common import bulk, direct
from common.text import storable
from triage.models import Case, Lookup, Tally

pytestmark = pytest.mark.by_database

FIELDS = "tool kind key value owner asker case_id due_at result_json error".split()


def test_what_is_written_in_bulk_reads_back_the_same(db):
    zone = timezone(timedelta(hours=-3))
    moments = st.datetimes(datetime(1971, 1, 1), datetime(2999, 1, 1), timezones=st.just(zone))  # noqa: DTZ001

    @given(st.text().map(storable), st.integers(0, 2**63 - 1), st.none() | moments)
    @example("\\N", 0, None)
    @example("a\tb\r\n\\.\n\\", 1, None)
    def check(text, number, moment):
        row = ("t", "k", text, text, "", "", number, moment, "null", "")
        found = Lookup.objects.filter(key__among=[text, "other"]).values_list(*FIELDS)
        for rows, on_conflict in ([row], ""), ([row, row], "DO NOTHING"):
            Lookup.objects.all().delete()
            assert bulk.insert(Lookup, FIELDS, rows, on_conflict=on_conflict) == 1
            assert found.get() == row
        others = [(f"t{n}", "k", "none", *row[3:]) for n in range(bulk.FEW)]
        for rows in [row, others[0]], [row, *others]:
            Lookup.objects.all().delete()
            bulk.stream(Lookup, FIELDS, iter(rows))
            assert found.filter(tool="t").get() == row
            ids = list(Lookup.objects.values_list("pk", flat=True))
            for some in ids[:1], ids:
                bulk.update(Lookup, ["error"], [(f"!{text}", pk) for pk in some])
                assert Lookup.objects.filter(error=f"!{text}").count() == len(some)
            assert len(ids) == len(rows)
        assert not Lookup.objects.filter(case_id__among=[]).exists()

    check()


def test_a_quickly_made_object_is_the_same_as_one_from_its_constructor():
    at = datetime.now(UTC)

    for model, values in (Case, {"title": "x", "queue_id": 1}), (Tally, {"key": "k", "last": at}):
        quick, usual = bulk.new(model, **values), model(**values)
        assert vars(quick) | {"_state": None} == vars(usual) | {"_state": None}
    assert bulk.new(Case).entities is not bulk.new(Case).entities


@pytest.mark.by_database
def test_an_update_keeps_no_plan_that_a_storm_could_outgrow(desk):
    case = desk.alert()
    for number in range(10):
        bulk.update(Case, ["title"], [(f"Disk {number}", case.pk)])

    assert Case.objects.get().title == "Disk 9"
    if connection.vendor == "postgresql":
        kept = [sql for (sql,) in direct.rows("SELECT statement FROM pg_prepared_statements", [])]
        assert any(sql.startswith("INSERT INTO") for sql in kept)
        assert not [sql for sql in kept if sql.startswith("UPDATE triage_case")]
