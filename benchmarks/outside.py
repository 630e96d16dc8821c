"""A scripted model, and a system that actions and lookups call, for the sweep's desks."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.harness import CONFIG, Desk
from tests.claude import KEY, Claude, call, calls, finish, text
from tests.target import Target


@contextmanager
def equipped(desk: Desk) -> Iterator[Desk]:
    """The model investigates a tenth of the open cases. Both servers are on loopback."""
    with Claude() as claude, Target() as target:
        claude.otherwise = lambda asked: _turn(asked, desk.model_seconds)
        desk.env |= {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": claude.url}
        executor = {"http": {"url": target.url}}
        wipe = {"name": "wipe", "queue": "main", "effect": "Nothing"} | executor
        unasked = {"quorum": 0, "rate_limit": {"runs": 100}}
        lookup = {"entity": "host", "automatic": False}
        owner = {"name": "owner", "description": "Whose is it?", "lookup": lookup}
        desk.apply(
            {
                "queues": [CONFIG["queues"][0] | {"investigate_when": 'host.endsWith("0")'}],
                "actions": [wipe, wipe | {"name": "block", "undo": executor, "approval": unasked}],
                "tools": [owner | {"http": {"url": f"{target.base}/{{host}}"}}],
            }
        )
        yield desk
        assert not claude.faults, claude.faults
        # Or the pages would have been timed with no advice on them.
        assert not desk.sql("SELECT count(*) FROM agents_run WHERE reason = 'failed_check'")


def _turn(asked: Any, seconds: float) -> Any:
    """The investigator and the assistant use one tool and then answer. Others are refused."""
    time.sleep(seconds)
    fields = asked.tools["finish"]["input_schema"]["properties"]
    if "evidence" not in fields:
        return text("No.", "refusal")
    if len(asked["messages"]) == 1:
        return calls(call("search_runbooks", query="restart"))
    if "classification" in fields:
        return finish("request" if "request" in asked.result("case")["data"] else "real")(asked)
    evidence = [asked.cite("case", "severity")]
    return calls(call("finish", status="answered", summary="Nothing.", evidence=evidence))
