import re
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from accounts.models import Scope
from common.errors import Invalid
from tests.helpers import api_calls
from triage.models import Source
from watchdesk import scopes


def command(*arguments):
    call_command("token", *arguments, stdout=(out := StringIO()), stderr=StringIO())
    return out.getvalue().strip()


def call(token, what="GET cases"):
    method, route = what.split()
    path = "/api/v1/" + re.sub("<.+?>", "1", route)
    headers = {"Authorization": f"Bearer {token}"}
    return Client().generic(method, path, "{}", "application/json", headers=headers)


def test_every_call_has_been_given_a_scope():
    assert set(api_calls()) == set().union(*scopes.CALLS.values())
    assert set(scopes.CALLS) == set(Scope)


@pytest.mark.parametrize("scope", Scope.values)
def test_a_scope_opens_its_calls_and_no_others(desk, scope):
    token = command("--user", "max", "--scope", scope)

    replies = {what: call(token, what) for what in api_calls()}

    opened = {w for w, r in replies.items() if r.streaming or "This token has" not in r.text}
    assert opened == scopes.CALLS[scope]


def test_a_call_that_no_scope_lists_is_closed_to_scoped_tokens(desk, monkeypatch):
    monkeypatch.setitem(scopes.CALLS, Scope.READ, set())

    assert call(command("--user", "ana", "--scope", "read")).status_code == 403
    assert call(command("--user", "ana")).status_code == 200


def test_a_token_expires(desk):
    token = command("--user", "ana", "--expires", "2h")
    assert call(token).status_code == 200

    desk.wait(hours=2)

    assert call(token).status_code == 401


def test_use_is_noted_without_a_write_each_time(desk):
    token = command("--user", "ana", "--label", "reports")
    assert "never used" in command("--user", "ana", "--list")
    call(token)

    with CaptureQueriesContext(connection) as queries:
        call(token)

    assert all(query["sql"].startswith(("SELECT", "(SELECT")) for query in queries)
    assert command("--user", "ana", "--list").endswith("used 2026-03-02\tall\treports")
    command("--user", "ana", "--revoke", str(desk.user("ana").tokens.get().pk))
    assert call(token).status_code == 401
    with pytest.raises(Invalid):
        command("--source", "scripts", "--expires", "1d")


def test_people_issue_and_revoke_only_their_own(desk):
    ana, form = desk.browser("ana"), {"label": "mine", "scopes": ["read"], "days": 7}
    assert ana.post("/profile/tokens/", form | {"scopes": []}).context["issued"] is None
    token = ana.post("/profile/tokens/", form).context["issued"]
    revoke = {"revoke": desk.user("ana").tokens.get().pk}
    assert token not in ana.get("/profile/tokens/").text

    assert desk.browser("ben").post("/profile/tokens/", revoke).status_code == 404
    assert call(token).status_code == 200
    ana.post("/profile/tokens/", revoke)

    assert call(token).status_code == 401
    assert desk.events(actor_id=desk.user("ana").pk)[-1] == "account.token_revoked"


@pytest.mark.promise(5)
def test_an_administrator_revokes_any_and_issues_none_for_a_person(desk):
    root, form = desk.administrator(), {"label": "x", "scopes": ["read"], "days": 0}
    source, held = Source.objects.get(name="scripts"), desk.token("ana")

    def issued(sent):
        return root.post("/admin/tokens/", sent).context["issued"]

    assert issued(form | {"user": desk.user("sam").pk}) is None
    assert call(issued(form | {"user": desk.user("deploy-bot").pk})).status_code == 200
    token = issued({"source": source.pk})
    assert call(token, "POST sources/scripts/alerts").status_code != 401
    root.post("/admin/tokens/", {"revoke-source": source.tokens.get().pk})
    root.post("/admin/tokens/", {"revoke": desk.user("ana").tokens.get().pk})

    assert call(token, "POST sources/scripts/alerts").status_code == call(held).status_code == 401
