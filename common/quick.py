from collections.abc import Collection
from operator import attrgetter
from typing import Any, Self

from django.db import models
from django.db.models.base import ModelState


class QuickModel(models.Model):
    """For rows that are read by the hundred. Django would visit each field, even those left out."""

    # Django's own asks for the field's name at each reading.
    pk = property(attrgetter("id"), lambda row, value: setattr(row, "id", value))

    class Meta:
        abstract = True

    @classmethod
    def from_db(
        cls,
        db: str | None,
        field_names: Collection[str],
        values: Collection[Any],
        *,
        fetch_mode: Any = None,
    ) -> Self:
        """It sends no signal."""
        row, state = cls.__new__(cls), ModelState()
        state.adding, state.db = False, db
        if fetch_mode is not None:
            state.fetch_mode = fetch_mode
        vars(row).update(zip(field_names, values, strict=True), _state=state)
        return row
