"""Guards a Python function with a Watchdesk approval, using only HTTP.

Declare an action with `caller: true` and the function's arguments, then:

    @guarded("drop-table")
    def drop_table(name: str) -> str: ...

    drop_table(name="orders_old", reason="Unused since March.")

In a tool-use loop, call the guarded function as the tool, and hand the text of `NotApproved` back
to the model as an error result: it holds the approver's reason and suggestion.
"""

import json
import os
import uuid
from collections.abc import Callable
from typing import Any
from urllib.request import Request, urlopen


class NotApproved(Exception):
    pass


def call(path: str, body: object = None, key: str = "") -> Any:
    headers = {"Authorization": f"Bearer {os.environ['WATCHDESK_TOKEN']}", "Idempotency-Key": key}
    data = None if body is None else json.dumps(body).encode()
    request = Request(f"{os.environ['WATCHDESK_URL']}/api/v1{path}", data, headers)
    with urlopen(request, timeout=90) as response:
        return json.load(response)


def guarded(action: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*, reason: str, **arguments: Any) -> Any:
            body = {"action": action, "arguments": arguments, "reason": reason}
            proposal = call("/proposals", body, key=uuid.uuid4().hex)
            path = f"/proposals/{proposal['id']}"
            while proposal["state"] == "pending":
                proposal = call(f"{path}?wait=60")
            if proposal["state"] != "approved":
                raise NotApproved(f"It was {proposal['state']}: {json.dumps(proposal['feedback'])}")
            # The claim succeeds once. An approver may have changed the arguments, so use these.
            approved = call(f"{path}/claim", {"digest": proposal["digest"]})["arguments"]
            try:
                result = function(**approved)
            except BaseException as error:
                call(f"{path}/report", {"outcome": "unknown", "result": repr(error)[:1_000]})
                raise
            call(f"{path}/report", {"outcome": "succeeded", "result": str(result)[:1_000]})
            return result

        return run

    return decorate
