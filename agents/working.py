"""What the model's workers do, and what people can ask of them."""

from accounts.models import User
from agents import roles, selectors
from agents.assistant import agent as assistant
from agents.investigator import starting
from agents.models import Run
from agents.runtime import budgets, loop, model, runs
from common.errors import Conflict
from common.text import written
from common.wake import wake
from trail import services as trail
from trail.events import Event
from triage import audits, lifecycle
from triage import selectors as cases
from triage.models import Case


def step() -> bool:
    """Take one step of one run, or start another. Says whether there was anything to do."""
    if run := runs.take_next():
        # Another thread can start on the next one while this step lasts.
        wake("agents.work")
        loop.advance(run, roles.cast())
        return True
    return starting.start_next()


def investigate(case_id: int, *, actor: User) -> Run:
    """Whatever the queue's trigger says."""
    with cases.changing(case_id, actor) as case:
        _require_model(case, actor)
        if under_way := starting.unfinished().filter(case=case).first():
            doing = "still at it" if under_way.is_working else "waiting for a decision"
            raise Conflict(f"The {under_way.agent} is {doing}.")
        Case.objects.filter(pk=case.pk).update(changes=0)
        return _asked(starting.investigate(case, roles.cast(), asker=actor), case)


def ask(case_id: int, *, actor: User, question: str) -> Run:
    question = written(question, "question", required=True)
    with cases.changing(case_id, actor) as case:
        _require_model(case, actor)
        if any(run.is_working for run in assistant.conversation(case, actor)):
            raise Conflict("Your last question is still being answered.")
        role, advice = roles.cast()[assistant.ROLE.name], selectors.advice_on(case)
        run = assistant.start(case, role, asker=actor, question=question, advice=advice)
        return _asked(run, case)


def _require_model(case: Case, actor: User) -> None:
    if not model.is_on():
        raise Conflict("This desk has no model. Its workers need ANTHROPIC_API_KEY.")
    if not case.queue.uses_model:
        raise Conflict(f"The queue {case.queue} sends nothing to a model.")
    if case.is_closed and audits.blinds(actor, case):
        raise Conflict("Give your verdict on this audit first, so that nothing sways it.")
    if not budgets.with_budget_left([case.queue]):
        raise Conflict("The day's budget for the model is spent. It starts again at 00:00 UTC.")


def _asked(run: Run, case: Case) -> Run:
    trail.record(
        lifecycle.entry(Event.RUN_ASKED, case, actor=run.asker, agent=run.agent, run=run.pk)
    )
    return run
