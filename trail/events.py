from django.db import models


class Event(models.TextChoices):
    """Each label completes a sentence that starts with the actor. Braces name the entry's data."""

    CASE_STARTED = "case.started", "started the case with an alert from {source}"
    CASE_QUEUED = "case.queued", "put the case in the queue"
    CASE_HELD = "case.held", "kept the case open (guard: {guard})"
    CASE_AUTO_CLOSED = "case.auto_closed", "closed the case ({closer})"
    CASE_REOPENED = "case.reopened", "reopened the case"
    CASE_CLAIMED = "case.claimed", "claimed the case"
    CASE_RELEASED = "case.released", "released the case"
    CASE_VERDICT = "case.verdict", "gave the verdict “{verdict}”"
    CASE_RESOLVED = "case.resolved", "resolved the case"
    CASE_SPLIT = "case.split", "set aside the alerts that came after the page was shown ({alerts})"
    AUDIT_DRAWN = "audit.drawn", "drew the case for audit"
    AUDIT_DROPPED = "audit.dropped", "dropped the audit, as the close that it checked is undone"
    AUDIT_ANSWERED = "audit.answered", "answered the audit with “{verdict}”"

    SWITCHED = "closing.switched", "turned {switch} {position} in {queue}"
    SUSPENDED = "closing.suspended", "suspended {closer} after a miss"
    RESUMED = "closing.resumed", "let {closer} close again"
    MISS_NOTED = "closing.miss_noted", "took note of the miss by {closer}"
    RULE_SAVED = "closing.rule_saved", "saved version {version} of the rule {name}"
    RULE_RETIRED = "closing.rule_retired", "retired the rule {name}"
    VERDICTS_IMPORTED = "closing.verdicts_imported", "imported past answers ({number})"

    REQUESTED = "request.made", "made the request"
    ROUTED = "request.routed", "sent the request to {queue}"
    WROTE = "request.wrote", "wrote on the request"

    RUN_ASKED = "agent.asked", "put the case to the {agent} (run {run})"
    RUN_ENDED = "agent.answered", "heard from the {agent}: {outcome} (run {run})"
    TOOL_SWITCHED = "config.tool_switched", "turned the tool {name} {position}"
    RUNBOOK = "config.runbook", "{change} the runbook {name}"
    PROPOSED = "proposal.proposed", "proposed {action}"
    APPROVED = "proposal.approved", "approved {action} ({approvals} of {quorum})"
    REJECTED = "proposal.rejected", "rejected {action}"
    ASKED = "proposal.commented", "wrote on {action}"
    EDITED = "proposal.edited", "changed the arguments of {action}, which voids its signatures"
    CHANGED = "proposal.changed", "sent {action} back for decisions, as its effect has changed"
    REMINDED = "proposal.reminded", "reminded the approvers of {action}"
    UNASKED = "proposal.unasked", "let {action} go ahead with no decision, as its policy allows"
    LAPSED = "proposal.lapsed", "let the approval of {action} lapse: it was not carried out in time"
    RETRYING = "proposal.retrying", "will send {action} again, under the same key"
    UNDO_ASKED = "proposal.undo_asked", "asked to undo {action}"
    UNDONE = "proposal.undone", "recorded that {action} was undone"
    WITHDRAWN = "proposal.withdrawn", "withdrew {action}"
    ESCALATED = "proposal.escalated", "escalated {action} to {group}"
    EXPIRED = "proposal.expired", "let {action} expire: it lacked its quorum"
    EXECUTING = "proposal.executing", "began to run {action}"
    SUCCEEDED = "proposal.succeeded", "recorded that {action} succeeded"
    FAILED = "proposal.failed", "recorded that {action} failed"
    UNKNOWN = "proposal.unknown", "could not tell whether {action} took effect"

    LETTER_KEPT = "intake.letter_kept", "kept a dead letter from {source}"
    LETTER_RETRIED = "intake.letter_retried", "retried a dead letter from {source}"
    LETTER_DISMISSED = "intake.letter_dismissed", "dismissed a dead letter from {source}"
    FILE_INGESTED = "intake.file", "began to take in a file for {source} (alerts: {alerts})"

    CONFIG_ADDED = "config.added", "added the {kind} {name}"
    CONFIG_CHANGED = "config.changed", "changed the {kind} {name}"
    CONFIG_REMOVED = "config.removed", "removed the {kind} {name}"

    LOOSENED = "proposal.rules_changed", "changed who or what it takes to run {action}"
    DELIVERY_RETRIED = "config.delivery_retried", "sent a dead notification again"
    AWAY = "account.away", "marked {name} as {where}"
    SECOND_FACTOR = "account.second_factor", "{change} a second factor"
    ADMIN_MADE = "account.admin_made", "made {name} an administrator"
    INVITED = "account.invited", "made a sign-in link for {name}"
    PASSWORD_SET = "account.password_set", "set their password"
    SIGNED_IN = "account.signed_in", "signed in"
    ADMIN_UNMADE = "account.admin_unmade", "took the administrator's role from {name}"
    RIGHT_GIVEN = "account.right_given", "gave the right “{right}” to {people}"
    RIGHT_TAKEN = "account.right_taken", "took the right “{right}” from {people}"
    RESET_ASKED = "account.reset_asked", "mailed {name} a link to reset their password"
    PROFILE_SAVED = "account.profile_saved", "changed their profile"
    SSO_LINKED = "account.sso_linked", "linked {name} to single sign-on"
    SSO_SYNCED = "account.sso_synced", "set the groups of {name} as the identity provider has them"
    EXPORTED = "account.exported", "made an export ({what})"
    TOKEN_REVOKED = "account.token_revoked", "revoked token {token} of the {kind} {name}"
    TOKEN_ISSUED = "account.token_issued", "issued a token for the {kind} {name}"
    TOKENS_REVOKED = "account.tokens_revoked", "revoked the tokens of the {kind} {name}"


# These are put in the outbox, for whoever is to be told.
NEWS = {
    *(event for event in Event if event.startswith("proposal.")),
    Event.CASE_VERDICT,
    Event.SUSPENDED,
    Event.WROTE,
}
