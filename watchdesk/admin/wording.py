"""What the pages say of sections and keys. One that is not listed gets a page all the same."""

from django.utils.translation import gettext_lazy, pgettext

TITLES = {
    "sso_groups": gettext_lazy("Single sign-on groups"),
    "runbooks": gettext_lazy("Runbook folders"),
}
ABOUT = {
    "users": gettext_lazy("People and service accounts, and the groups that they are in."),
    "sso_groups": gettext_lazy("Which of the identity provider's groups may sign in, and as what."),
    "queues": gettext_lazy("Where cases wait, and which groups work, supervise and audit them."),
    "sources": gettext_lazy("The senders of alerts, each with a format and a queue."),
    "assets": gettext_lazy("Hosts, accounts and services, and how much each matters."),
    "rules": gettext_lazy(
        "Declared conditions that close cases. Supervisors make their own under Rules."
    ),
    "actions": gettext_lazy("What can be proposed, how it is carried out, and who must sign."),
    "channels": gettext_lazy("Where a queue's news and pages go."),
    "tools": gettext_lazy("What agents and rules may look up."),
    "runbooks": gettext_lazy("Folders on the server whose documents are kept in step."),
    "agents": gettext_lazy("The models, instructions and limits of the model agents."),
    "prices": gettext_lazy("What a million tokens of each model cost."),
    "budgets": gettext_lazy("What queues may spend on models in a day."),
}
# Keys whose text may run to several lines.
PROSE = {
    "when",
    "rationale",
    "effect",
    "risk",
    "description",
    "instructions",
    "calculate",
    "investigate_when",
}
# By "section.key", or by the key alone.
HINTS = {
    "users.groups": gettext_lazy("A group exists by being named."),
    "users.service": gettext_lazy("A script's account. It uses tokens, and decides nothing."),
    "users.callback": gettext_lazy("A URL that gets signed news of this user's own proposals."),
    "users.auditor": gettext_lazy("Reads every queue and the whole trail, and changes nothing."),
    "sso_groups.name": gettext_lazy("The group as the identity provider spells it."),
    "sso_groups.groups": gettext_lazy(
        "The groups that its members get here. With none, they can only ask."
    ),
    "analysts": gettext_lazy("Groups that work its cases."),
    "supervisors": gettext_lazy("Groups that also approve, answer audits and make rules."),
    "auditors": gettext_lazy("Groups that read and export it, and change nothing."),
    "window": gettext_lazy("Like alerts that come within this time of each other are one case."),
    "audit_rate": gettext_lazy(
        "The share of automatic closes that a supervisor checks, from 0.001 to 1."
    ),
    "respond_within": gettext_lazy("How soon someone must take a case up, by its severity."),
    "claim_lasts": gettext_lazy("A claim lapses after this time, unless a comment renews it."),
    "silent_after": gettext_lazy("If it is not heard for this long, its queue gets a case."),
    "takes_requests": gettext_lazy("The router may send requests here."),
    "front_desk": gettext_lazy("Requests wait here when the router is unsure."),
    "queues.model": gettext_lazy("Its cases may be sent to a model."),
    "investigate_when": gettext_lazy("A CEL condition that says which cases a model investigates."),
    "senders": gettext_lazy("Groups that may send to it with their own tokens."),
    "aliases": gettext_lazy("Its other names and addresses."),
    "when": gettext_lazy(
        "A CEL condition over title, host, ip, user, severity, source, asset and fields."
    ),
    "rules.owner": gettext_lazy("The username of the person who answers for it."),
    "rationale": gettext_lazy("Every case that it closes shows this as the reason."),
    "review_by": gettext_lazy("It stops after this day, in UTC."),
    "starts_at": gettext_lazy("Only for a maintenance window, in your time zone."),
    "ends_at": gettext_lazy("Only for a maintenance window, in your time zone."),
    "critical_assets": gettext_lazy("The critical assets on which it may close."),
    "effect": gettext_lazy("The sentence that approvers sign for. Name an argument in braces."),
    "risk": gettext_lazy("What approvers should know could go wrong."),
    "actions.http": gettext_lazy(
        "Give one of HTTP, MCP, Email and Caller, to say how it is carried out."
    ),
    "python": gettext_lazy("Only the config file can set this."),
    "folder": gettext_lazy("Only the config file can set this."),
    "arguments": gettext_lazy("A JSON Schema."),
    "undo": gettext_lazy("Only an action that declares its undo counts as reversible."),
    "target_key": gettext_lazy(
        "Names the thing acted on, such as {host}, so that it has one live proposal."
    ),
    "proposers": gettext_lazy(
        "Groups that may propose it. Left empty, all who work in its queue may."
    ),
    "policies": gettext_lazy("The first whose condition holds applies in place of Approval."),
    "approval": gettext_lazy("Left empty, one of the queue's supervisors must sign."),
    "apprise_env": gettext_lazy("The environment variable that holds an Apprise URL."),
    "pagerduty_env": gettext_lazy("The environment variable that holds a routing key."),
    "secret_env": gettext_lazy("The environment variable that holds a signing secret."),
    "page_from": gettext_lazy(
        "With this, the channel only pages, for cases of this severity and above."
    ),
    "queues": gettext_lazy("Left empty, it is for every queue."),
}
EXAMPLES = {
    "when": 'title.startsWith("Port scan") && ip == "10.0.9.5"',
    "effect": "Erase every file on {host}",
    "actions.http": "url: https://mdm.example.com/wipe",
    "tools.http": "url: https://geo.example.com/{ip}",
    "actions.mcp": "url: https://mcp.example.com\ntool: wipe",
    "tools.mcp": "url: https://mcp.example.com",
    "actions.email": "to: [it@example.com]\nsubject: Wipe {host}\nbody: It was approved.",
    "respond_within": "critical: 5m\nhigh: 30m",
    "mapping": "title: check.name\nentities: [{host: server}]",
    "preview": "url: https://shop.example.com/orders/{order}",
    "policies": "- {when: arguments.amount > 1000, quorum: 2}",
    "lookup": "entity: ip\ncache: 12h",
    "caller": "true",
    "arguments": "properties: {host: {type: string}}\nrequired: [host]",
    "undo": "http: {url: https://mdm.example.com/restore}",
    "approval": "quorum: 2\nsteps: [{group: supervisors, within: 1h}]",
}
# In the catalogue, that of the keys' labels.
CONTEXT = "key"
LABELS = {"http": "HTTP", "mcp": "MCP", "url": "URL", "pagerduty_env": "PagerDuty env"}


def title(key: str) -> str:
    return str(TITLES.get(key) or label(key))


def label(name: str) -> str:
    return LABELS.get(name) or pgettext(CONTEXT, in_english(name))


def in_english(name: str) -> str:
    return name.replace("_", " ").capitalize()


def hint(key: str, name: str) -> str:
    return str(HINTS.get(f"{key}.{name}") or HINTS.get(name) or "")


def example(key: str, name: str) -> str:
    return EXAMPLES.get(f"{key}.{name}") or EXAMPLES.get(name, "")
