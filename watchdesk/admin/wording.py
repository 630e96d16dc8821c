"""What the pages say of sections and keys. One that is not listed gets a page all the same."""

TITLES = {"sso_groups": "Single sign-on groups", "runbooks": "Runbook folders"}
ABOUT = {
    "users": "People and service accounts, and the groups that they are in.",
    "sso_groups": "Which of the identity provider's groups may sign in, and as what.",
    "queues": "Where cases wait, and which groups work, supervise and audit them.",
    "sources": "The senders of alerts, each with a format and a queue.",
    "assets": "Hosts, accounts and services, and how much each matters.",
    "rules": "Declared conditions that close cases. Supervisors make their own under Rules.",
    "actions": "What can be proposed, how it is carried out, and who must sign.",
    "channels": "Where a queue's news and pages go.",
    "tools": "What agents and rules may look up.",
    "runbooks": "Folders on the server whose documents are kept in step.",
    "agents": "The models, instructions and limits of the model agents.",
    "prices": "What a million tokens of each model cost.",
    "budgets": "What queues may spend on models in a day.",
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
    "users.groups": "A group exists by being named.",
    "users.service": "A script's account. It uses tokens, and decides nothing.",
    "users.callback": "A URL that gets signed news of this user's own proposals.",
    "users.auditor": "Reads every queue and the whole trail, and changes nothing.",
    "sso_groups.name": "The group as the identity provider spells it.",
    "sso_groups.groups": "The groups that its members get here. With none, they can only ask.",
    "analysts": "Groups that work its cases.",
    "supervisors": "Groups that also approve, answer audits and make rules.",
    "auditors": "Groups that read and export it, and change nothing.",
    "window": "Like alerts that come within this time of each other are one case.",
    "audit_rate": "The share of automatic closes that a supervisor checks, from 0.001 to 1.",
    "takes_requests": "The router may send requests here.",
    "front_desk": "Requests wait here when the router is unsure.",
    "queues.model": "Its cases may be sent to a model.",
    "investigate_when": "A CEL condition that says which cases a model investigates.",
    "senders": "Groups that may send to it with their own tokens.",
    "aliases": "Its other names and addresses.",
    "when": "A CEL condition over title, host, ip, user, severity, source, asset and fields.",
    "rules.owner": "The username of the person who answers for it.",
    "rationale": "Every case that it closes shows this as the reason.",
    "review_by": "It stops after this day, in UTC.",
    "starts_at": "Only for a maintenance window, in your time zone.",
    "ends_at": "Only for a maintenance window, in your time zone.",
    "critical_assets": "The critical assets on which it may close.",
    "effect": "The sentence that approvers sign for. Name an argument in braces.",
    "risk": "What approvers should know could go wrong.",
    "actions.http": "Give one of HTTP, MCP, Email and Caller, to say how it is carried out.",
    "python": "Only the config file can set this.",
    "folder": "Only the config file can set this.",
    "arguments": "A JSON Schema.",
    "undo": "Only an action that declares its undo counts as reversible.",
    "target_key": "Names the thing acted on, such as {host}, so that it has one live proposal.",
    "proposers": "Groups that may propose it. Left empty, all who work in its queue may.",
    "policies": "The first whose condition holds applies in place of Approval.",
    "approval": "Left empty, one of the queue's supervisors must sign.",
    "apprise_env": "The environment variable that holds an Apprise URL.",
    "pagerduty_env": "The environment variable that holds a routing key.",
    "secret_env": "The environment variable that holds a signing secret.",
    "page_from": "With this, the channel only pages, for cases of this severity and above.",
    "queues": "Left empty, it is for every queue.",
}
EXAMPLES = {
    "when": 'title.startsWith("Port scan") && ip == "10.0.9.5"',
    "effect": "Erase every file on {host}",
    "actions.http": "url: https://mdm.example.com/wipe",
    "tools.http": "url: https://geo.example.com/{ip}",
    "actions.mcp": "url: https://mcp.example.com\ntool: wipe",
    "tools.mcp": "url: https://mcp.example.com",
    "actions.email": "to: [it@example.com]\nsubject: Wipe {host}\nbody: It was approved.",
    "caller": "true",
    "arguments": "properties: {host: {type: string}}\nrequired: [host]",
    "undo": "http: {url: https://mdm.example.com/restore}",
    "approval": "quorum: 2\nsteps: [{group: supervisors, within: 1h}]",
}
LABELS = {"http": "HTTP", "mcp": "MCP", "url": "URL", "pagerduty_env": "PagerDuty env"}


def title(key: str) -> str:
    return TITLES.get(key) or label(key)


def label(name: str) -> str:
    return LABELS.get(name) or name.replace("_", " ").capitalize()


def hint(key: str, name: str) -> str:
    return HINTS.get(f"{key}.{name}") or HINTS.get(name, "")


def example(key: str, name: str) -> str:
    return EXAMPLES.get(f"{key}.{name}") or EXAMPLES.get(name, "")
