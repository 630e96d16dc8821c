from celery import shared_task

from trail import chain


@shared_task(name="trail.seal")
def seal() -> None:
    chain.seal()
