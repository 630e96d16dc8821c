"""An auditor reads, and changes nothing."""

import re

import pytest
from django.apps import apps
from django.urls import reverse

from console.urls import urlpatterns
from tests.helpers import api_calls, rule, taken_by
from triage.models import DeadLetter, Rule

pytestmark = pytest.mark.promise(8)
DOINGS = """noise real expected resolve reopen claim take-over release send ask tell approve reject
comment escalate withdraw undo succeeded failed retry dismiss test unmap draft merge split
split-off""".split()
# Anyone may ask for something, in their own name, and keep views of their own.
THEIR_OWN = {"requests", "queue-views", "POST requests"}


@pytest.fixture(params=["queue", "desk"])
def subjects(desk, claude, target, request):
    """One of everything, with an action that all who work in the queue may propose and undo."""
    desk.apply(users=[{"name": "otto", "groups": ["auditors"], "auditor": request.param == "desk"}])
    desk.change_queue(
        audit_rate=1, front_desk=True, auditors=["auditors"] * (request.param == "queue")
    )
    desk.change_action(proposers=None, http={"url": target.url}, undo={"http": {"url": target.url}})
    geo = {"name": "geo", "description": "Where", "http": {"url": f"{target.base}/{{host}}"}}
    desk.apply(
        rules=[rule('title == "Noise"')],
        tools=[geo | {"lookup": {"entity": "host", "automatic": False}}],
    )
    Rule.objects.update(from_config=False)
    audit, case = desk.alert("Noise").audits.get(), desk.alert("Trouble")
    desk.post(b"unreadable")
    done = desk.work(desk.approved())
    assert done["state"] == "succeeded"
    request_id = desk.call("ben", "/requests", {"text": "Help"}).json()["id"]
    return {
        **dict.fromkeys(["queue", "arrivals", "closing", "dashboard", "handover"], ("security",)),
        "source": ["scripts"],
        "rule": [Rule.objects.get().pk],
        "request": [request_id],
        "case": [case.pk, audit.case_id, request_id],
        "run": [desk.call("ana", f"/cases/{audit.case_id}/investigation", {}).json()["id"]],
        "runbook": [desk.runbook("a.md", "# A\n\nText").pk],
        "audit": [audit.pk],
        "proposal": [done["id"], desk.propose().json()["id"]],
        "letter": [DeadLetter.objects.get().pk],
    }


def everything():
    ours = ("accounts", "agents", "approvals", "console", "trail", "triage")
    models = [model for model in apps.get_models() if model._meta.app_label in ours]
    return {model: list(model.objects.order_by("pk").values()) for model in models}


@pytest.mark.any_size
def test_no_page_or_call_changes_anything(desk, subjects):
    otto, digest = desk.browser("otto"), desk.proposal({"id": subjects["proposal"][1]})["digest"]
    assert desk.call("otto", f"/cases/{subjects['case'][0]}").status_code == 200
    words = dict.fromkeys(["note", "reason", "text", "question", "message", "rationale"], "x")
    said = words | {"digest": digest, "action": "wipe-laptop", "queue": "security"}
    form = said | {
        "host": "pc",
        "tool": "geo",
        "of": "web-1",
        "off": "geo",
        "closing_stopped": "on",
    }
    form |= {"name": "new", "condition": "false", "review_by": "2026-04-01", "confirm": ""}
    body = said | {"verdict": "noise", "decision": "approve", "arguments": {"host": "pc"}}
    body |= {"outcome": "failed", "succeeded": True, "closing_stopped": True, "title": "x"}
    variants = {
        "case-advice": [f"part={part}" for part in ("investigation", "conversation", "lookups")]
    }
    before = everything()

    for pattern in (each for each in urlpatterns if each.name not in THEIR_OWN):
        has_subject = pattern.pattern.converters
        for subject in subjects[pattern.name.partition("-")[0]] if has_subject else [None]:
            path = reverse(pattern.name, args=[subject] if has_subject else [])
            for query in variants.get(pattern.name, ["action=wipe-laptop&queue=security"]):
                for do in DOINGS if pattern.name.endswith(("act", "answer")) else [""]:
                    otto.post(f"{path}?{query}", form | {"do": do, "question": "x"})
    for call in (each for each in api_calls() if each.startswith("POST") and each not in THEIR_OWN):
        route = call.split()[1]
        for subject in subjects[route.partition("s/")[0]] if "<" in route else [None]:
            path = re.sub("<.+?>", str(subject), route)
            sent = body | {"question": True} if route.endswith("messages") else dict(body)
            shown = {"id": subjects["case"][0], "version": 2}
            sent |= {"cases": [shown if route == "verdicts" else shown["id"]]}
            sent = taken_by(f"/{path}", sent | {"to": "ana", "minutes": 5})
            reply = desk.call("otto", f"/{path}?source=scripts", sent)
            is_skipped = route == "verdicts" and reply.json()["answered"] == []
            assert is_skipped or reply.status_code in (403, 404, 409), (call, reply.text)

    assert everything() == before


def test_an_auditor_reads_their_queues_and_no_others(desk, subjects):
    otto, other = desk.browser("otto"), desk.alert("Elsewhere", source="probes")
    whole = desk.user("otto").is_auditor

    for name in "queue", "case", "proposal", "rule", "run", "runbook", "closing":
        assert otto.get(reverse(name, args=subjects[name][:1])).status_code == 200, name
    assert (otto.get(f"/cases/{other.pk}/").status_code == 200) == whole
    assert ("Added the queue" in otto.get("/trail/?kind=config").text) == whole
    assert (otto.get("/admin/desk.yaml").status_code == 200) == whole
    assert otto.get("/admin/").status_code == 403
