from django.apps import AppConfig
from django.db.models.signals import post_migrate


class TriageConfig(AppConfig):
    name = "triage"

    def ready(self) -> None:
        from triage.trigrams import ensure_indexes

        post_migrate.connect(ensure_indexes, sender=self)
