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
    if connection.vendor == "postgresql":
        # Slow to import, and the default size has no use for it.
        from common import postgresql

        postgresql.tune(connection)
