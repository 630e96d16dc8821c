"""One call to the Messages API, and the pause that all workers keep when it asks for one."""

import json
import os
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from django.conf import settings
from django.core.cache import cache

from agents.models import Ending, Kind, Run, Step
from agents.runtime.masking import masked
from common import clock, health
from common.models import Lane
from common.text import shorten, storable

if TYPE_CHECKING:
    from anthropic import Anthropic

# Room for thinking and a long evidence table, and below what the SDK insists on streaming.
MAX_TOKENS = 8_000
# On the low side, so that an estimate errs towards the budget's end.
CHARACTERS_A_TOKEN = 3
BACK_OFF = [timedelta(seconds=seconds) for seconds in (2, 10, 30, 120)]
LONGEST_PAUSE = timedelta(hours=1)
# A wrong key, an empty account or an unknown model would fail every case in the queue alike.
AFTER_A_REJECTION = timedelta(minutes=5)
PAUSE = "model-pause"


class Pause(NamedTuple):
    until: datetime
    cause: str


@dataclass
class Failed(Exception):
    ending: Ending
    cause: str
    may_retry: bool = False
    # An estimate, where the call was sent and may be billed, but no answer came.
    usage: dict[str, int] | None = None


def is_on() -> bool:
    """Only the model's worker needs the key, so the others go by its heartbeat."""
    return bool(settings.MODEL_KEY) or Lane.MODEL in health.alive()


def pause() -> Pause | None:
    kept = cache.get(PAUSE)
    return Pause(*kept) if kept and kept[0] > clock.now() else None


def call(run: Run, messages: Any, tools: Any, timeout: timedelta) -> Step:
    """The model's turn, not yet stored. Raises `Failed`."""
    import anthropic
    from httpx2 import ReadTimeout

    began = time.monotonic()
    try:
        message = _client(settings.MODEL_KEY, os.environ.get("ANTHROPIC_BASE_URL")).messages.create(
            model=run.model,
            max_tokens=MAX_TOKENS,
            # One mark for what all of an agent's runs share, and one that follows the conversation.
            system=[
                {"type": "text", "text": run.instructions, "cache_control": {"type": "ephemeral"}}
            ],
            cache_control={"type": "ephemeral"},
            tools=tools,
            messages=messages,
            timeout=timeout.total_seconds(),
        )
    except anthropic.APIStatusError as error:
        cause = shorten(masked(f"HTTP {error.status_code}: {error.body}"), 500)
        status = error.status_code
        if status in (408, 409, 429) or status >= 500:
            raise _outage(run, cause, error.response.headers.get("retry-after", "")) from error
        # A specialist's unknown model is its own fault, and its lead goes on without it.
        is_everyones = status in (401, 402, 403) or (status == 404 and not run.parent_id)
        if is_everyones or "credit balance" in cause:
            _hold(AFTER_A_REJECTION, cause)
        too_long = status == 413 or "too long" in cause
        raise Failed(Ending.TOO_LONG if too_long else Ending.REJECTED, cause) from error
    except anthropic.APIError as error:
        failure = _outage(run, f"{type(error).__name__}.")
        if isinstance(error.__cause__, ReadTimeout):
            sent = len(json.dumps([run.instructions, tools, messages])) // CHARACTERS_A_TOKEN
            failure.usage = {"input": sent, "output": MAX_TOKENS}
        raise failure from error
    if not isinstance(message, anthropic.types.Message) or message.usage is None:
        raise _outage(run, "What answered is not the Messages API.")
    blocks = [block.to_dict(mode="json", exclude_none=True) for block in message.content]
    return Step(
        kind=Kind.MODEL,
        content_json=json.dumps(_storable(blocks)),
        stop_reason=message.stop_reason or "",
        milliseconds=round((time.monotonic() - began) * 1000),
        usage={
            "input": message.usage.input_tokens,
            "cache_write": message.usage.cache_creation_input_tokens or 0,
            "cache_read": message.usage.cache_read_input_tokens or 0,
            "output": message.usage.output_tokens,
        },
    )


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(name): _storable(part) for name, part in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return storable(value) if isinstance(value, str) else value


def _outage(run: Run, cause: str, retry_after: str = "") -> Failed:
    asked = float(retry_after[:9]) if retry_after.replace(".", "", 1).isdecimal() else 0
    ours = BACK_OFF[min(run.attempts, len(BACK_OFF)) - 1]
    _hold(min(timedelta(seconds=asked), LONGEST_PAUSE) or ours, cause)
    return Failed(Ending.UNAVAILABLE, cause, may_retry=run.attempts <= len(BACK_OFF))


def _hold(span: timedelta, cause: str) -> None:
    until, standing = clock.now() + span, pause()
    if standing is None or standing.until < until:
        cache.set(PAUSE, (until, cause), timeout=None)


@lru_cache(maxsize=1)
def _client(key: str, base_url: str | None) -> Anthropic:
    from anthropic import Anthropic

    # The SDK would sleep between its retries, in a thread that holds a lease.
    return Anthropic(api_key=key, base_url=base_url or None, max_retries=0)
