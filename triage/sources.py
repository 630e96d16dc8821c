"""Changes to a source that are made outside the config file's own keys."""

from django.db import transaction
from django.db.models import F

from accounts.models import User
from accounts.services import require_person
from common import clock
from common.errors import Conflict
from trail import services as trail
from trail.events import Event
from triage import rights
from triage.formats import language
from triage.models import MappingVersion, Source


def approve_mapping(source: Source, text: str, *, actor: User, version: int) -> None:
    """`version` is the one that the approver saw. An empty text goes back to the format."""
    require_person(actor)
    rights.require_supervisor(actor, source.queue)
    if source.mapping_from_config:
        raise Conflict("This mapping is declared in the config file, and is changed there.")
    if text:
        language.parse(text)
    store_mapping(source, text, actor=actor, version=version)


@transaction.atomic
def store_mapping(source: Source, text: str, *, actor: User | None, version: int) -> None:
    """With no actor, it is the config file's."""
    if not Source.objects.filter(pk=source.pk, mapping_version=version).update(
        mapping=text, mapping_version=version + 1, mapping_from_config=bool(text and not actor)
    ):
        raise Conflict("Someone changed this mapping after you opened it. Open it again.")
    source.refresh_from_db()
    MappingVersion.objects.create(
        source=source, version=version + 1, text=text, approved_by=actor, approved_at=clock.now()
    )
    trail.record(
        trail.draft(
            Event.MAPPING_SAVED,
            actor=actor,
            queue_id=source.queue_id,
            why=text,
            source=source.name,
            version=version + 1,
        )
    )


def secret_of(source: Source, *, replace: bool = False) -> str:
    if source.secret_env:
        raise Conflict(f"The secret of {source} is whatever {source.secret_env} holds.")
    if replace:
        replace_secret(source)
    return source.signing_secret()


@transaction.atomic
def replace_secret(source: Source) -> None:
    Source.objects.filter(pk=source.pk).update(secret_version=F("secret_version") + 1)
    source.refresh_from_db()
    trail.record(trail.draft(Event.SECRET_REPLACED, queue_id=source.queue_id, source=source.name))
