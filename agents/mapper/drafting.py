"""Asks the mapper. Every door comes through here."""

from django.db import transaction

from accounts.models import User
from agents.mapper import agent, samples
from agents.mapper.contract import MappingDraft
from agents.mapper.profile import profile
from trail import services as trail
from trail.events import Event
from triage.models import Source


def draft(sample: samples.Sample) -> MappingDraft:
    records = samples.objects(sample)
    return agent.draft(profile(records), records[:5])


def draft_for(source: Source, sample: samples.Sample, *, actor: User) -> MappingDraft:
    """A draft has no case to be a finding on, so the trail keeps its reason."""
    answer = draft(sample)
    with transaction.atomic():
        trail.record(
            trail.draft(
                Event.MAPPING_DRAFTED,
                actor=actor,
                queue_id=source.queue_id,
                why=answer.summary,
                source=source.name,
                reason=answer.reason,
            )
        )
    return answer
