import pytest
from django.core.exceptions import FieldFetchBlocked
from django.db import models

from triage.models import Case


def test_a_row_is_loaded_as_django_would_load_it(desk):
    pk = desk.alert("Disk full").pk

    for cases in Case.objects.all(), Case.objects.only("title", "queue", "entities"):
        quick = cases.get(pk=pk)
        values = {name: value for name, value in vars(quick).items() if name != "_state"}
        plain = models.Model.from_db.__func__(Case, "default", [*values], [*values.values()])

        assert vars(plain) == values | {"_state": plain._state}
        assert (quick._state.db, quick._state.adding) == (plain._state.db, plain._state.adding)
        assert (quick.title, quick.alert_count, quick.queue.name) == ("Disk full", 1, "security")


def test_it_keeps_the_querys_fetch_mode(desk):
    desk.alert()

    with pytest.raises(FieldFetchBlocked):
        _ = Case.objects.fetch_mode(models.FETCH_RAISE).only("title").get().severity
