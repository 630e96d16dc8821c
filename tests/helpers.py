import copy
import io
import json
import re
import threading
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.test import Client
from ruamel.yaml import YAML

from accounts import tokens
from accounts.models import User
from accounts.services import set_administrator
from agents import pipeline, working
from agents.investigator import proposing
from agents.runbooks import library, upkeep
from agents.tools import lookups, servers
from approvals import deadlines, execution
from console.notify import deliveries, news, notices, paging
from trail.models import Entry
from triage import claims, indexing
from triage.formats import format_named
from triage.intake.reading import read_alerts
from triage.intake.records import records
from triage.models import Case, Queue, Source
from watchdesk.api import api
from watchdesk.config.applying import apply
from watchdesk.config.schema import Config

ROOT = Path(__file__).parent.parent
CONFIG = YAML(typ="safe").load(ROOT / "tests/desk.yaml")


def config():
    return copy.deepcopy(CONFIG)


def shared(name):
    path = ROOT.parent / "shared/data" / name
    if not path.exists():
        pytest.skip("needs the public data in ../shared/data")
    return path


def read_as(format, text):
    format = format_named(format)
    return list(read_alerts(records(io.StringIO(text), format.header), format))


def rule(when, name="known", **more):
    return {
        "name": name,
        "queue": "security",
        "when": when,
        "owner": "sam",
        "rationale": "Known noise.",
        "review_by": "2099-01-01",
    } | more


def api_calls():
    """Each call that takes a user's token, as "METHOD route"."""
    for path, operations in api.get_openapi_schema()["paths"].items():
        route = path.removeprefix("/api/v1/").replace("{", "<").replace("}", ">")
        for method, operation in operations.items():
            if {"UserBearer": []} in operation.get("security", []):
                yield f"{method.upper()} {route}"


def taken_by(path, body):
    """The fields of `body` that a POST to `path` takes, so that one body can serve many calls."""
    schema = api.get_openapi_schema()
    for route, operations in schema["paths"].items():
        if re.fullmatch(re.sub("{.+?}", "[^/]+", route), f"/api/v1{path}"):
            given = operations["post"]["requestBody"]["content"]["application/json"]["schema"]
            if name := given.get("anyOf", [given])[0].get("$ref", "").rpartition("/")[2]:
                fields = schema["components"]["schemas"][name]["properties"]
                return {field: value for field, value in body.items() if field in fields}
    return body


def at_once(*jobs):
    """Run each job on a thread of its own, released together. Returns their results."""
    barrier, results = threading.Barrier(len(jobs)), [None] * len(jobs)

    def run(index, job):
        barrier.wait()
        try:
            results[index] = job()
        except Exception as error:
            results[index] = error
        finally:
            connection.close()

    threads = [threading.Thread(target=run, args=each) for each in enumerate(jobs)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for result in results:
        if isinstance(result, Exception):
            raise result
    return results


class Desk:
    """The desk of tests/desk.yaml, used through its API and pages. Workers run when told to."""

    def __init__(self, time):
        self.time, self._tokens = time, {}
        self.apply(**CONFIG)

    @classmethod
    def as_it_stands(cls, time):
        """One that the database already holds."""
        desk = cls.__new__(cls)
        desk.time, desk._tokens = time, {}
        return desk

    def apply(self, prune=False, **sections):
        return apply(Config.model_validate(sections), prune=prune)

    def change_queue(self, **changes):
        self.apply(queues=[CONFIG["queues"][0] | changes])

    def change_action(self, **changes):
        """A key that is given as None is taken out."""
        changed = CONFIG["actions"][0] | changes
        self.apply(actions=[{key: value for key, value in changed.items() if value is not None}])

    def wait(self, **span):
        self.time.now += timedelta(**span)

    def ago(self, **span):
        return (self.time.now - timedelta(**span)).isoformat()

    def user(self, name):
        return User.objects.get(username=name)

    def token(self, name):
        if name not in self._tokens:
            owner = Source.objects.filter(name=name).first() or self.user(name)
            self._tokens[name] = tokens.issue(owner.tokens, kind="test", name=name)
        return self._tokens[name]

    def call(self, name, path, body=None, headers=None):
        client = Client(headers={"Authorization": f"Bearer {self.token(name)}", **(headers or {})})
        if body is None:
            return client.get(f"/api/v1{path}")
        data = body if isinstance(body, bytes) else json.dumps(body)
        return client.post(f"/api/v1{path}", data, content_type="application/json")

    def browser(self, name):
        client = Client()
        client.force_login(self.user(name), backend="accounts.backends.PeopleOnlyBackend")
        return client

    def administrator(self, name="root"):
        """The browser of a new one."""
        self.apply(users=[{"name": name}])
        set_administrator(self.user(name), True, actor=None)
        return self.browser(name)

    def post(self, body, source="scripts"):
        return self.call(source, f"/sources/{source}/alerts", body)

    def send(self, body, source="scripts"):
        """Post, and let the workers finish."""
        response = self.post(body, source)
        assert response.status_code == 202, response.content
        pipeline.drain()
        return response.json()

    def alert(self, title="Disk full", host="web-1", source="scripts", **fields):
        """Send one alert, and return the case that it landed in."""
        self.send({"title": title, "host": host, **fields}, source)
        return Source.objects.get(name=source).alerts.latest("pk").case

    def cases(self):
        return list(Case.objects.order_by("pk"))

    def verdict(self, case, verdict, by="ana", **more):
        response = self.call(by, f"/cases/{case.pk}/verdict", {"verdict": verdict, **more})
        case.refresh_from_db()
        return response

    def teach(self, title="Disk full", host="web-1", verdict="noise", by="ana", times=1, **fields):
        """Send an alert and answer it, so many times, a few minutes apart."""
        for _ in range(times):
            case = self.alert(title, host, **fields)
            assert self.verdict(case, verdict, by).status_code == 200
            if verdict == "real":
                self.call(by, f"/cases/{case.pk}/resolve", {})
            pipeline.drain()
            self.wait(minutes=2)
        return case

    def switch(self, **switches):
        assert (
            self.call("sam", "/queues/security/closing", switches).json().items()
            >= switches.items()
        )
        pipeline.drain()

    def propose(self, by="ana", **changes):
        body = {"action": "wipe-laptop", "arguments": {"host": "pc-7"}, "reason": "Stolen"}
        return self.call(by, "/proposals", body | changes)

    def decide(self, proposal, by, decision="approve", **changes):
        body = {"decision": decision, "digest": proposal["digest"], "reason": "Checked"}
        return self.call(by, f"/proposals/{proposal['id']}/decisions", body | changes)

    def approved(self, **changes):
        proposal = self.propose(**changes).json()
        for name in "sam", "sue":
            self.decide(proposal, name)
        return proposal

    def work(self, proposal=None):
        """Let the workers do all that is due, and return `proposal` as it then stands."""
        deadlines.sweep()
        claims.keep_time()
        while execution.execute_next():
            pass
        paging.sweep()
        while news.spread() or deliveries.send_next():
            pass
        return proposal and self.proposal(proposal)

    def think(self, case=None):
        """Let the model's workers do all that is due, and return the latest run on `case`."""
        proposing.follow_decisions()
        while working.step():
            pass
        pipeline.drain()
        if case:
            case.refresh_from_db()
        return case and case.runs.filter(parent=None).last()

    def look_up(self):
        while servers.list_next() or lookups.fetch_next():
            pass
        pipeline.drain()

    def runbook(self, name, text, queue="security", by="sam"):
        content = text if isinstance(text, bytes) else text.encode()
        runbook = library.upload(
            name, content, [Queue.objects.get(name=queue)], actor=self.user(by)
        )
        upkeep.catch_up()
        runbook.refresh_from_db()
        return runbook

    def notices(self, name):
        return list(notices.of(self.user(name)).order_by("pk").values_list("text", flat=True))

    def proposal(self, proposal):
        return self.call("sam", f"/proposals/{proposal['id']}").json()

    def events(self, **subject):
        return list(Entry.objects.filter(**subject).order_by("pk").values_list("event", flat=True))


def blocks_of(monkeypatch, rows):
    for limit in "ROWS", "WAITING":
        monkeypatch.setattr(indexing, limit, rows)


def while_indexing(monkeypatch, meanwhile):
    """Call it once, after the next block's texts are read and before the block is stored."""
    postings = indexing._postings

    def interrupted(texts):
        made = postings(texts)
        monkeypatch.setattr(indexing, "_postings", postings)
        meanwhile()
        return made

    monkeypatch.setattr(indexing, "_postings", interrupted)


def index_all():
    while indexing.step():
        pass
