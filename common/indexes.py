from typing import Any

from django.db.migrations import AddIndex
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState
from django.db.models import Index


class CoveringOnSqlite(Index):
    """Its last field is a text that spares reading rows. PostgreSQL would refuse a long one."""

    def create_sql(self, model: Any, schema_editor: Any, *args: Any, **kwargs: Any) -> Any:
        fields = self.fields if schema_editor.connection.vendor == "sqlite" else self.fields[:-1]
        index = Index(fields=fields, condition=self.condition, name=self.name)
        return index.create_sql(model, schema_editor, *args, **kwargs)


class AddIndexes(Operation):
    """Django rebuilds its models after each `AddIndex`, which slows a restore."""

    def __init__(self, *steps: AddIndex) -> None:
        self.steps = steps

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        for step in self.steps:
            options = state.models[app_label, step.model_name_lower].options
            options["indexes"] = [*options["indexes"], step.index]
        state.reload_models({(app_label, step.model_name_lower) for step in self.steps})

    def database_forwards(self, *arguments: Any) -> None:
        for step in self.steps:
            step.database_forwards(*arguments)

    def database_backwards(self, *arguments: Any) -> None:
        for step in self.steps:
            step.database_backwards(*arguments)
