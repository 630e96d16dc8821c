import json

from approvals import policies, templating
from approvals.models import Choice, Proposal, State
from approvals.outcomes import Outcome
from approvals.targets import Http
from common import outbound, secrets, tracing

# Only these say that nothing was done. A 5xx can come from a target that broke after acting, or
# from a gateway that lost touch with it, and a 302 or 303 is how a form says "done".
REFUSED = {301, 307, 308, *range(400, 500)}


def run(target: Http, proposal: Proposal, token: str) -> Outcome:
    arguments, key = proposal.arguments, str(proposal.key)
    own_body = target.body is not None
    body = json.dumps(
        templating.document(target.body, arguments) if own_body else _about(proposal)
    ).encode()
    secret = secrets.signing_secret("action", proposal.action.name, target.secret_env)
    headers = target.filled_headers(arguments) | secrets.signature_headers(secret, key, body)
    headers |= {"Idempotency-Key": key} | ({"Authorization": f"Bearer {token}"} if token else {})
    headers["traceparent"] = tracing.traceparent(proposal.trace_id)
    reply = outbound.request(
        target.method,
        templating.url(target.url, arguments),
        headers=headers,
        body=body,
        seconds=target.timeout.total_seconds(),
    )
    state = State.FAILED if reply.status in REFUSED else State.UNKNOWN
    if reply.is_success:
        state = State.SUCCEEDED
    return Outcome(state, f"HTTP {reply.status} {reply.text}".strip())


def _about(proposal: Proposal) -> dict[str, object]:
    signed = (each for each in policies.decisions(proposal) if each.choice == Choice.APPROVE)
    return {
        "action": proposal.action.name,
        "arguments": proposal.arguments,
        "proposal": proposal.pk,
        "undoes": proposal.undoes_id,
        "digest": proposal.digest,
        "effect": proposal.effect,
        "case": proposal.case_id,
        "proposer": proposal.proposer.username,
        "approvers": [each.user.username for each in signed],
    }
