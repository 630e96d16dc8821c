from datetime import UTC, datetime, timedelta, timezone

from hypothesis import given
from hypothesis import strategies as st

from common import bulk
from common.text import storable
from triage.models import Case, Lookup, Tally

FIELDS = "tool kind key value owner asker case_id due_at result_json error".split()


def test_what_is_written_in_bulk_reads_back_the_same(db):
    zone = timezone(timedelta(hours=-3))
    moments = st.datetimes(datetime(1971, 1, 1), datetime(2999, 1, 1), timezones=st.just(zone))  # noqa: DTZ001

    @given(st.text().map(storable), st.integers(0, 2**63 - 1), st.none() | moments)
    def check(text, number, moment):
        Lookup.objects.all().delete()
        row = ("t", "k", text, text, "", "", number, moment, "null", "")
        assert bulk.insert(Lookup, FIELDS, [row, row], on_conflict="DO NOTHING") == 1
        assert Lookup.objects.filter(key__among=[text, "other"]).values_list(*FIELDS).get() == row
        assert not Lookup.objects.filter(case_id__among=[]).exists()

    check()


def test_a_quickly_made_object_is_the_same_as_one_from_its_constructor():
    at = datetime.now(UTC)

    for model, values in (Case, {"title": "x", "queue_id": 1}), (Tally, {"key": "k", "last": at}):
        quick, usual = bulk.new(model, **values), model(**values)
        assert vars(quick) | {"_state": None} == vars(usual) | {"_state": None}
    assert bulk.new(Case).entities is not bulk.new(Case).entities
