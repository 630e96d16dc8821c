"""Asks the mapper. Every door comes through here."""

from django.db import transaction

from accounts.models import User
from agents import roles
from agents.mapper import agent, model_agent, samples
from agents.mapper.contract import MappingDraft
from agents.mapper.profile import profile
from agents.models import Run
from agents.runtime import loop, model
from trail import services as trail
from trail.events import Event
from triage.models import Source


def draft(sample: samples.Sample) -> MappingDraft:
    return agent.draft(profile(samples.objects(sample)))


def draft_for(
    source: Source, sample: samples.Sample, *, actor: User | None
) -> tuple[MappingDraft, Run | None]:
    """The local draft, and the run in which a model improves on it, where the queue has one."""
    answer, run = draft(sample), None
    has_model = source.queue.uses_model and model.is_on() and samples.objects(sample)
    opening = model_agent.opening(sample, answer) if has_model else None
    with transaction.atomic():
        if opening:
            run = model_agent.start(roles.cast()[model_agent.ROLE.name], source, opening, actor)
        # A draft has no case to be a finding on, so the trail keeps its reason.
        trail.record(
            trail.draft(
                Event.MAPPING_DRAFTED,
                actor=actor,
                queue_id=source.queue_id,
                why=answer.summary,
                source=source.name,
                reason=answer.reason,
                run=run and run.pk,
            )
        )
    return answer, run


def work_on(run: Run) -> Run:
    """For a command. It gives up after the time of two model calls."""
    cast = roles.cast()
    return loop.work_on(run, cast, patience=2 * cast[run.agent].timeout)
