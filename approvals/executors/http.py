import json

from approvals import policies, templating
from approvals.models import Choice, Proposal, State
from approvals.outcomes import Outcome
from approvals.targets import Http
from common import outbound, secrets

# A gateway answers these when it has lost touch with the target, which may have acted.
GATEWAY_LOST_TOUCH = {502, 504}


def run(target: Http, proposal: Proposal, token: str) -> Outcome:
    arguments, key = proposal.arguments, str(proposal.key)
    own_body = target.body is not None
    body = json.dumps(
        templating.document(target.body, arguments) if own_body else _about(proposal)
    ).encode()
    secret = secrets.signing_secret("action", proposal.action.name, target.secret_env)
    headers = target.filled_headers(arguments) | secrets.signature_headers(secret, key, body)
    headers |= {"Idempotency-Key": key} | ({"Authorization": f"Bearer {token}"} if token else {})
    reply = outbound.request(
        target.method,
        templating.url(target.url, arguments),
        headers=headers,
        body=body,
        seconds=target.timeout.total_seconds(),
    )
    state = State.SUCCEEDED if reply.is_success else State.FAILED
    if reply.status in GATEWAY_LOST_TOUCH:
        state = State.UNKNOWN
    return Outcome(state, f"HTTP {reply.status} {reply.text}".strip())


def _about(proposal: Proposal) -> dict[str, object]:
    signed = policies.current(proposal).filter(choice=Choice.APPROVE)
    return {
        "action": proposal.action.name,
        "arguments": proposal.arguments,
        "proposal": proposal.pk,
        "undoes": proposal.undoes_id,
        "digest": proposal.digest,
        "effect": proposal.effect,
        "case": proposal.case_id,
        "proposer": proposal.proposer.username,
        "approvers": list(signed.values_list("user__username", flat=True)),
    }
