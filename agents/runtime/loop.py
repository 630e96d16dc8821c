"""One turn of a run: answer the calls that wait, or else ask the model."""

import json
import logging
import time
from collections import Counter
from collections.abc import Mapping
from datetime import timedelta

from django.db import InterfaceError, OperationalError
from pydantic import ValidationError

from agents.models import Ending, Kind, Run, RunState, Step
from agents.runtime import budgets, model, runs, transcript
from agents.runtime.kit import FINISH, Kit
from agents.runtime.role import Role
from agents.runtime.transcript import Call
from common import tracing
from common.errors import Invalid
from common.specs import explain
from triage import rights

logger = logging.getLogger(__name__)

# One more than an outage takes, so only a run that kills its worker or our code gets here.
MOST_ATTEMPTS = len(model.BACK_OFF) + 2
AFTER_A_CRASH = timedelta(seconds=5)
IDENTICAL_CALLS = 3
UNFINISHED = "You have not finished. Give your answer by calling `finish`."
HINTS = {
    "end_turn": UNFINISHED,
    "stop_sequence": UNFINISHED,
    "tool_use": UNFINISHED,
    "max_tokens": "Your reply was too long, and was discarded. Say it more briefly.",
    "schema_enforcement_failed": "Your reply did not fit its schema, and was discarded. Try again.",
}
ENDINGS = {"refusal": Ending.REFUSED, "model_context_window_exceeded": Ending.TOO_LONG}
# With any other reason, a call may be cut short or malformed, and must not be run.
WHOLE = ("tool_use", "end_turn", "stop_sequence", "pause_turn")


def advance(run: Run, cast: Mapping[str, Role]) -> None:
    """For a run that this worker has taken."""
    # A specialist that was removed from the config stops under its lead's name.
    role = cast.get(run.agent) or cast[run.root.agent if run.root else ""]
    try:
        if run.attempts > MOST_ATTEMPTS:
            runs.stop(run, role, Ending.CRASHED)
        elif run.agent not in cast or _is_moot(run):
            runs.stop(run, role, Ending.MOOT)
        else:
            with tracing.span(f"invoke_agent {run.agent}", run.trace_id, run=run.pk):
                _turn(run, role, cast)
    except runs.Lost:
        logger.warning("%s outlasted its lease, and another worker has it.", run)
    except InterfaceError, OperationalError:
        raise
    except Exception:
        logger.exception("%s broke off, and will be taken up again.", run)
        runs.release(run, after=AFTER_A_CRASH)


def work_on(run: Run, cast: Mapping[str, Role], *, patience: timedelta = timedelta.max) -> Run:
    """For a command, which may have no workers. Returns the run as it then stands."""
    began = time.monotonic()
    while run.team().filter(state=RunState.WORKING).exists():
        if time.monotonic() - began > patience.total_seconds():
            break
        if taken := runs.take_next(run):
            advance(taken, cast)
        else:
            time.sleep(0.2)
    return Run.objects.get(pk=run.pk)


def _is_moot(run: Run) -> bool:
    case, asker = run.case, run.asker
    if not run.queue.uses_model or (run.root and run.root.state != RunState.WORKING):
        return True
    if asker and not (asker.is_active and rights.sees(asker, run.queue_id)):
        return True
    if case is None or run.is_trial:
        return False
    return case.queue_id != run.queue_id or (case.is_closed and asker is None)


def _turn(run: Run, role: Role, cast: Mapping[str, Role]) -> None:
    steps, kit = runs.steps_of(run.pk), Kit(run, role, cast)
    last = steps[-1]
    if calls := transcript.unanswered(steps):
        made = Counter(call.identity for step in steps for call in transcript.calls_in(step))
        others = [call for call in calls if call.tool != FINISH]
        if again := next((c for c in others if made[c.identity] >= IDENTICAL_CALLS), None):
            runs.stop(run, role, Ending.LOOP, f"The call was to {again.tool}.")
        elif others:
            kit.answer(others)
        else:
            _finish(run, role, calls)
    elif last.kind == Kind.MODEL and last.stop_reason in HINTS:
        hint = HINTS[last.stop_reason]
        _retry_once(run, role, hint, [transcript.told(hint)])
    elif last.kind == Kind.MODEL and last.stop_reason != "pause_turn":
        ending = ENDINGS.get(last.stop_reason, Ending.REJECTED)
        runs.stop(run, role, ending, f"Its stop reason was {last.stop_reason}.")
    elif cap := budgets.cap_reached(run, role, cast[run.root.agent] if run.root else role):
        runs.stop(run, role, cap)
    else:
        _ask(run, role, steps, kit)


def _ask(run: Run, role: Role, steps: list[Step], kit: Kit) -> None:
    last_call = run.steps_left == 1 and steps[-1].kind != Kind.MODEL
    warning = [transcript.told("This is your last step. Call `finish` now.")] if last_call else []
    tools = kit.described()
    news: dict[str, object] = {}
    if (tools_json := json.dumps(tools)) != run.tools_json:
        news = {"tools_json": tools_json, "memo": run.memo | {"tools_since": steps[-1].pk}}
    runs.hold(run, role.timeout, **news)
    messages = transcript.messages(steps + warning, run.memo["tools_since"])
    try:
        with tracing.span(f"chat {run.model}", run.trace_id, run=run.pk):
            turn = model.call(run, messages, tools, role.timeout)
    except model.Failed as failure:
        if failure.usage:
            budgets.charge(run, failure.usage)
        if failure.may_retry:
            runs.release(run)
        else:
            runs.stop(run, role, failure.ending, failure.cause)
        return
    turn.is_error = turn.stop_reason not in WHOLE
    # It was paid for, even if this worker has lost the run meanwhile.
    turn.cost = budgets.charge(run, turn.usage)
    runs.pass_on(
        run,
        *warning,
        turn,
        steps_left=run.steps_left - 1,
        model_calls=run.model_calls + 1,
        tokens=run.tokens + sum(turn.usage.values()),
        cost=run.cost if turn.cost is None else (run.cost or 0) + turn.cost,
    )


def _finish(run: Run, role: Role, calls: list[Call]) -> None:
    try:
        if len(calls) > 1:
            raise Invalid("Call `finish` once.")
        answer = role.accept(run, role.contract.model_validate(calls[0].arguments))
    except (ValidationError, Invalid) as error:
        is_shape = isinstance(error, ValidationError)
        fault = "; ".join(explain(error.errors())) if is_shape else str(error)  # type: ignore[union-attr]
        hints = [transcript.error(call, f"{fault} Mend that and finish again.") for call in calls]
        _retry_once(run, role, fault, hints)
    else:
        runs.finish(run, role, answer, transcript.reply(calls[0], "Accepted."))


def _retry_once(run: Run, role: Role, fault: str, hints: list[Step]) -> None:
    if run.was_hinted:
        runs.stop(run, role, Ending.FAILED_CHECK, fault)
    else:
        runs.pass_on(run, *hints, was_hinted=True)
