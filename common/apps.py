from typing import Any

from django.apps import AppConfig
from django.db import models
from django.db.backends.signals import connection_created

from common.among import Among


class CommonConfig(AppConfig):
    name = "common"

    def ready(self) -> None:
        models.Field.register_lookup(Among)
        models.ForeignObject.register_lookup(Among)
        connection_created.connect(tune)


def tune(connection: Any, **_: object) -> None:
    """Compiling a query, or starting workers for it, takes longer than any of ours should."""
    if connection.vendor == "postgresql":
        connection.connection.execute(
            "SELECT set_config('jit', 'off', false), set_config('random_page_cost', '1.1', false), "
            "set_config('max_parallel_workers_per_gather', '0', false)"
        )
