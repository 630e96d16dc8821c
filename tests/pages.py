"""Every URL that a browser can ask for, with who may open it, and a desk that fills them all."""

from dataclasses import dataclass

from django.contrib.auth.hashers import make_password
from django.urls import reverse

from accounts.models import User
from tests.helpers import rule
from triage.models import DeadLetter, Rule

SECRET = "hushhush"
ROLES = {
    "anonymous": None,
    "requester": "riley",
    "neighbour": "olga",
    "auditor": "otto",
    "analyst": "ana",
    "supervisor": "sue",
    "administrator": "ada",
}
ANYONE, NOBODY = set(ROLES), set()
SIGNED_IN = ANYONE - {"anonymous"}
IN_A_QUEUE = SIGNED_IN - {"requester"}
READERS = IN_A_QUEUE - {"neighbour"}
WORKERS = READERS - {"auditor"}
SUPERVISORS = WORKERS - {"analyst"}
ADMINISTRATORS = {"administrator"}


@dataclass(frozen=True)
class Page:
    roles: set
    # A key of what `furnish` returns.
    subject: str = ""
    query: str = ""
    # To the queue's supervisor it shows the secret, which proves that its absence means something.
    shows: bool = False
    is_whole: bool = True

    def path(self, name, subjects):
        subject = subjects.get(self.subject, self.subject.split("/") if self.subject else [])
        arguments = subject if isinstance(subject, list) else [subject]
        path = f"/{name}" if "/" in name else reverse(name, args=arguments)
        return path + (f"?{self.query.format(**subjects)}" if self.query else "")


def part(roles, subject="", query="", shows=False):
    """A fragment, a download or a redirect."""
    return Page(roles, subject, query, shows, is_whole=False)


def deed(subject=""):
    """It takes only a POST."""
    return part(NOBODY, subject)


PAGES = {
    "healthz/web": part(ANYONE),
    "healthz": part(ANYONE),
    "metrics": part(NOBODY),
    "account_login": Page(ANYONE),
    "account_logout": deed(),
    "account_reauthenticate": Page(SIGNED_IN),
    "change-password": Page(SIGNED_IN),
    # This desk has no mail server, and no provider for single sign-on.
    "reset-password": Page(NOBODY),
    "set-password": Page(ANYONE, "MQ/expired"),
    "setup": Page(NOBODY, "expired"),
    "mfa_index": Page(SIGNED_IN),
    "mfa_activate_totp": Page(SIGNED_IN),
    "mfa_authenticate": part(SIGNED_IN),
    "mfa_reauthenticate": part(SIGNED_IN),
    "mfa_deactivate_totp": part(NOBODY),
    "mfa_view_recovery_codes": part(NOBODY),
    "mfa_generate_recovery_codes": part(SIGNED_IN),
    "mfa_download_recovery_codes": part(NOBODY),
    **dict.fromkeys(["sso", "sso-callback", "sso-link"], part(NOBODY)),
    "sso-confirm": part(SIGNED_IN),
    "profile": Page(SIGNED_IN),
    "away": deed(),
    "tokens": Page(SIGNED_IN),
    "admin": Page(ADMINISTRATORS),
    "admin-start": Page(ADMINISTRATORS),
    "admin-tokens": Page(ADMINISTRATORS),
    "admin-export": part(ADMINISTRATORS),
    "admin-section": Page(ADMINISTRATORS, "rules"),
    "admin-item": Page(ADMINISTRATORS, "queues", "name=security"),
    "people": Page(ADMINISTRATORS),
    "upload-assets": deed(),
    "home": part(SIGNED_IN),
    "sidebar": part(SIGNED_IN),
    "inbox": Page(SIGNED_IN, shows=True),
    "notices": Page(SIGNED_IN, shows=True),
    "notices-act": deed(),
    "queue": Page(READERS, "queue", shows=True),
    "arrivals": part(READERS, "queue"),
    "queue-batch": Page(READERS, "queue", shows=True),
    "queue-views": deed("queue"),
    "queue-export": part(READERS, "queue", shows=True),
    "dashboards": part(IN_A_QUEUE),
    "dashboard": Page(READERS, "queue"),
    "handovers": part(IN_A_QUEUE),
    "handover": Page(READERS, "queue", shows=True),
    "entity": Page(IN_A_QUEUE, query="name=web-1", shows=True),
    "case": Page(READERS, "case", shows=True),
    "case-act": deed("case"),
    "case-watch": deed("case"),
    "case-choices": part(READERS, "case"),
    "case-split": Page(READERS, "case", shows=True),
    "case-activity": part(READERS, "case", shows=True),
    "case-alerts": part(READERS, "case", "after={alert}", shows=True),
    "case-advice": part(READERS, "case", "part=investigation"),
    "case-record": Page(READERS, "case", shows=True),
    "agents": Page(SIGNED_IN, shows=True),
    "agents-switch": deed(),
    "run": Page(READERS, "run", shows=True),
    "runbooks": Page(SIGNED_IN, query="q=procedure", shows=True),
    "runbook": Page(READERS, "runbook", shows=True),
    "approvals": Page(SIGNED_IN, shows=True),
    "propose": Page({"analyst", "supervisor"}, query="case={case}&action=wipe-laptop"),
    "proposal": Page(READERS, "proposal", shows=True),
    "proposal-act": deed("proposal"),
    "proposal-edit": Page({"analyst", "supervisor"}, "proposal", shows=True),
    "audits": Page(SUPERVISORS | {"neighbour"}, shows=True),
    "audit": Page(SUPERVISORS, "audit", shows=True),
    "audit-answer": deed("audit"),
    "misses": part(IN_A_QUEUE),
    "closing": Page(READERS, "queue"),
    "closing-act": deed("queue"),
    "requests": Page(SIGNED_IN),
    "request": Page({"analyst"}, "request"),
    "rules": Page(SIGNED_IN, shows=True),
    "new-rule": Page(SUPERVISORS, query="case={case}", shows=True),
    "rule": Page(READERS, "rule", shows=True),
    "rule-retire": deed("rule"),
    "sources": Page(SIGNED_IN, shows=True),
    "source": Page(READERS, "source"),
    "source-act": deed("source"),
    "source-mapping": Page(SUPERVISORS, "source", shows=True),
    "upload": Page(SIGNED_IN),
    "letter": part(READERS, "letter", shows=True),
    "letter-act": deed("letter"),
    "trail": Page(SIGNED_IN, shows=True),
    "exports": Page(SIGNED_IN),
    "export-cases": part(SIGNED_IN, shows=True),
    "export-trail": part(SIGNED_IN, shows=True),
    "export-pack": part(SUPERVISORS | {"neighbour", "auditor"}),
}


def furnish(desk):
    """One of everything in the security queue, each with the secret word in it."""
    people = [{"name": "riley"}, {"name": "otto", "groups": ["auditors"]}, {"name": "ada"}]
    desk.apply(users=people)
    User.objects.update(password=make_password("known"))
    User.objects.filter(username="ada").update(is_superuser=True)
    desk.change_queue(audit_rate=1, front_desk=True, auditors=["auditors"])
    desk.apply(rules=[rule('title.endsWith("noise")', rationale=SECRET)])
    audit = desk.alert(f"{SECRET} noise").audits.get()
    desk.teach(f"{SECRET} again")
    for user in "bob", "eve", "eve":
        desk.wait(minutes=1)
        case = desk.alert(SECRET, user=user, severity="high")
    desk.alert(f"{SECRET} nearby")
    desk.verdict(case, "real", note=SECRET)
    desk.post(SECRET.encode())
    proposal = desk.propose(case=case.pk, reason=SECRET, arguments={"host": SECRET}).json()
    desk.work()
    return {
        "queue": "security",
        "source": "scripts",
        "rule": Rule.objects.get().pk,
        "request": desk.call("ana", "/requests", {"text": SECRET}).json()["id"],
        "case": case.pk,
        "alert": case.alerts.latest("pk").pk,
        "run": desk.call("ana", f"/cases/{case.pk}/investigation", {}).json()["id"],
        "runbook": desk.runbook(f"{SECRET}.md", f"# {SECRET}\n\nThe procedure.").pk,
        "audit": audit.pk,
        "proposal": proposal["id"],
        "letter": DeadLetter.objects.get().pk,
    }
