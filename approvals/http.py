"""The one call that carries an action out."""

import json
import os
import time
from dataclasses import dataclass

import httpx2

from approvals.models import Choice, Proposal, State
from common.text import shorten, storable

REPLY_LIMIT = 2_000
# A gateway answers these when it has lost touch with the target, which may have acted.
GATEWAY_LOST_TOUCH = {502, 504}
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL)


@dataclass(frozen=True)
class Outcome:
    state: State
    result: str


def call(proposal: Proposal) -> Outcome:
    target = proposal.target
    headers = {
        "Content-Type": "application/json",
        "Idempotency-Key": str(proposal.key),
        "User-Agent": "Watchdesk",
    }
    token = os.environ.get(target.token_env, "").strip() if target.token_env else ""
    if target.token_env:
        if not (token and token.isascii() and token.isprintable()):
            return Outcome(State.FAILED, f"Nothing was sent: {target.token_env} holds no token.")
        headers["Authorization"] = f"Bearer {token}"
    timeout = target.timeout.total_seconds()
    try:
        with httpx2.stream(
            "POST",
            target.url,
            content=_body(proposal),
            headers=headers,
            timeout=timeout,
            follow_redirects=False,
        ) as response:
            reply = _excerpt(response, until=time.monotonic() + timeout)
    except NEVER_SENT as error:
        return Outcome(State.FAILED, f"Nothing was sent: the target is unreachable ({error}).")
    except httpx2.HTTPError as error:
        cause = type(error).__name__
        return Outcome(State.UNKNOWN, f"The call was sent, and no answer came ({cause}).")
    state = State.SUCCEEDED if response.is_success else State.FAILED
    if response.status_code in GATEWAY_LOST_TOUCH:
        state = State.UNKNOWN
    reply = shorten(reply.replace(token, "[token]") if token else reply, REPLY_LIMIT)
    return Outcome(state, f"HTTP {response.status_code} {reply}".strip())


def _body(proposal: Proposal) -> bytes:
    signers = proposal.decisions.filter(choice=Choice.APPROVE).values_list("user__username")
    return json.dumps(
        {
            "action": proposal.action.name,
            "arguments": proposal.arguments,
            "proposal": proposal.pk,
            "digest": proposal.digest,
            "effect": proposal.effect,
            "case": proposal.case_id,
            "proposer": proposal.proposer.username,
            "approvers": [name for (name,) in signers],
        }
    ).encode()


def _excerpt(response: httpx2.Response, *, until: float) -> str:
    """The start of the reply. The status has already said what happened, so this may be cut."""
    text = ""
    try:
        for chunk in response.iter_text():
            text += chunk
            if len(text) > 4 * REPLY_LIMIT or time.monotonic() > until:
                break
    except httpx2.HTTPError:
        pass
    return storable(text).strip()
