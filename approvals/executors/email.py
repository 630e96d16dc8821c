from django.conf import settings

from approvals import templating
from approvals.models import Proposal, State
from approvals.outcomes import Outcome
from approvals.targets import Email
from common import outbound, secrets


def run(target: Email, proposal: Proposal, token: str) -> Outcome:
    server = secrets.from_environment(target.smtp_env) if target.smtp_env else settings.SMTP_URL
    if not server:
        raise outbound.NotSent("WATCHDESK_SMTP_URL names no mail server")
    arguments = proposal.arguments
    refused = outbound.mail(
        server,
        target.recipients(arguments),
        templating.sentence(target.subject, arguments),
        str(templating.document(target.body + "\n", arguments)),
        key=str(proposal.key),
    )
    but = f", but not for {', '.join(refused)}" if refused else ""
    return Outcome(State.SUCCEEDED, f"The mail server took it{but}.")
