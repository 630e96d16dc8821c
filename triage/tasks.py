from celery import shared_task

from triage import listening


@shared_task(name="triage.watch_sources")
def watch_sources() -> None:
    listening.sweep()
