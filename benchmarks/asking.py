"""What the sweep asks of a desk. A round does each job once, in order."""

from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import batched, count
from string import ascii_lowercase
from typing import Any

import httpx2

from benchmarks.harness import CONFIG, METRICS_TOKEN, Desk, send
from benchmarks.posting import AS_SHOWN, HTMX, ROUNDS, Body, Job, Jobs, Poster

# Each of the rules that miss has closed so many cases nearby.
NEAR_A_MISS = 100
MOST = 200
QUEUE_VIEWS = (
    "tab=open tab=mine tab=late tab=snoozed tab=auto tab=closed tab=all q=proxy q=absent "
    "q=host-1-123 q=proxy+fan+sudo tab=all&q=roxy severity=high entity=host-1-123 owner=nobody "
    "source=feed tab=all&outcome=auto tab=all&outcome=noise tab=all&state=open tab=all&took=1 "
    "severity=critical source=other tab=all&outcome=expected tab=all&took=5 until=2020-01-01 "
    "tab=closed&q=proxy tab=auto&severity=high q=host-2- q=host-10-11 "
    "q=zq q=99 q=é q=z q=日本 q=--- q=-+9 q=host-2 q=-77 q=proxy+fan q=proxy+fan+sudo+mail "
    "tab=auto&q=proxy tab=late&q=proxy tab=mine&q=host-2- severity=critical&q=proxy"
).split()
PAGES = (
    "/inbox/ /notices/ /sidebar/ /dashboard/main/ /handover/main/ /queues/main/batch/ "
    "/queues/main/arrivals/?loaded={now} /queues/main/?after={case} /entity/?name=host-1-123 "
    "/cases/{case}/ /cases/{case}/split/ /cases/{case}/record/ /cases/{case}/choices/ "
    "/cases/{case}/activity/ /cases/{case}/alerts/?after={alert} /approvals/ "
    "/approvals/{proposal}/ /approvals/{proposal}/edit/ /approvals/new/?case={case} /audits/ "
    "/audits/{audit}/ /misses/main/ /rules/ /rules/1/ /rules/new/?case={case} /sources/ "
    "/sources/feed/ /sources/feed/mapping/ /upload/ /agents/ /runbooks/?q=disk /requests/ "
    "/requests/{request}/ /trail/ /trail/?kind=proposal /trail/?who=ana /trail/?case={case} "
    "/exports/ /profile/ /profile/tokens/ /accounts/password/ /accounts/second-factor/ "
    "/accounts/confirm/ /trail/?kind=intake /trail/?kind=audit /trail/?who=ida /healthz "
    "/healthz/web /runs/{run}/ /queues/help/ /queues/help/?tab=all&q=proxy /dashboard/help/ "
    "/handover/help/"
).split()
OF_AN_ADMINISTRATOR = (
    "/people/ /admin/ /admin/start/ /admin/tokens/ /admin/config/queues/ /admin/desk.yaml "
    "/admin/config/sources/item/?name=feed /admin/config/actions/item/?name=act /trail/ "
    "/trail/?kind=config /api/v1/cases /api/v1/cases?state=open /api/v1/cases?q=proxy"
).split()
CALLS = (
    "cases cases?state=open cases?state=closed cases?limit=200 cases?q=proxy cases?q=absent "
    "cases?q=host-2- cases?q=host-1-123 cases/{case} proposals/{proposal} actions "
    "queues/main/misses runbooks?q=disk requests/{request} openapi.json docs runs/{run} "
    "cases/{case}/investigation"
).split()
# Asked by someone who sees only a small queue, whose few cases a poor plan would hunt for.
OF_A_SMALL_QUEUE = (
    "/approvals/ /notices/ "
    "/sidebar/ /inbox/ /audits/ /trail/ /agents/ /rules/new/?queue=side /trail/?kind=case "
    "/dashboard/side/ /handover/side/ /misses/side/ /queues/side/ /queues/side/?tab=all "
    "/queues/side/?tab=auto /queues/side/?q=proxy /queues/side/?q=host-2- /queues/side/?q=z "
    "/queues/side/?severity=high /queues/side/?tab=all&source=feed /api/v1/cases "
    "/api/v1/cases?state=open /api/v1/cases?state=closed /api/v1/cases?q=proxy "
    "/queues/side/export/ /exports/cases/ /exports/trail/?queue=side "
    "/api/v1/exports/cases /api/v1/exports/trail?queue=side"
).split()
MORE_CONFIG: dict[str, list[dict[str, Any]]] = {
    "users": [{"name": "ida", "groups": ["i"]}, {"name": "ada"}, {"name": "una"}],
    "queues": [
        {"name": "side", "analysts": ["a"], "supervisors": ["s", "i"], "takes_requests": True}
    ],
    "sources": [
        {"name": "pager", "format": "pagerduty", "queue": "main"},
        {"name": "by-hand", "format": "generic", "queue": "main", "senders": ["a"]},
    ],
    "actions": [
        {
            "name": "own",
            "queue": "main",
            "effect": "Nothing on {host}",
            "arguments": {"type": "object", "properties": {"host": {"type": "string"}}},
            "caller": True,
            "approval": {"steps": [{"group": "s"}, {"group": "a"}]},
        }
    ],
}


class Asker:
    def __init__(self, desk: Desk) -> None:
        desk.apply(MORE_CONFIG)
        desk.run("invite", "ada", "--admin")
        self.desk, self.ana, self.sam = desk, desk.signed_in("ana"), desk.signed_in("sam")
        newest = "WHERE state = 'open' AND source_id IS NOT NULL ORDER BY id DESC LIMIT 900"
        self.ids = [pk for (pk,) in desk.rows(f"SELECT id FROM triage_case {newest}")]
        self.case = self.ids.pop()
        self.action = {"action": "act", "reason": "For the benchmark.", "case": self.case}
        self.waiting = [
            self.ana.post("/api/v1/proposals", json=self.action).json() for _ in range(ROUNDS + 1)
        ]
        self.last: Body = {}
        self.ada = desk.signed_in("ada")
        self.forms = Poster(desk, {"ana": self.ana, "sam": self.sam, "ada": self.ada}, self.ids)

    def changes(self) -> Jobs:
        yield from self._on_proposals()
        yield from self.forms.on_requests()
        yield from self._on_requests()
        yield from self._on_cases()
        yield from self._on_intake()
        yield from self._on_undoing()
        yield from self.forms.changes()
        yield "A verdict, and the next case", self._answer
        yield "A case's pane", partial(self.ana.get, f"/cases/{self.case}/", headers=HTMX)
        yield "Its watch", partial(self.ana.post, f"/cases/{self.case}/watch/", headers=HTMX)
        yield "An audit's answer", self._auditing("noise")

    def modelled(self) -> Jobs:
        """Each is timed beside the model's worker, which is still at the one before."""

        def asking(call: str, **body: str) -> tuple[str, Job]:
            def job() -> httpx2.Response:
                return self.ana.post(f"/api/v1/cases/{self.ids.pop()}/{call}", json=body)

            return f"POST /api/v1/cases/ID/{call}", job

        def clicking(part: str, **form: str) -> tuple[str, Job]:
            def job() -> httpx2.Response:
                case = self.ids.pop()
                path, host = f"/cases/{case}/advice/?part={part}", hosts[case]
                return self.ana.post(path, data=form | {"of": host}, headers=HTMX)

            return f"POST /cases/ID/advice/?part={part}", job

        first = "entities -> 0 ->> 1"
        hosts = dict(
            self.desk.rows(f"SELECT id, {first} FROM triage_case WHERE id >= {min(self.ids)}")
        )
        yield asking("investigation")
        yield asking("questions", question="Why?")
        yield clicking("investigation")
        yield clicking("conversation", question="Why?")
        yield clicking("lookups", tool="owner")
        yield self.forms.form("/agents/switch/", "off", "ada", off="owner")
        yield self.forms.form("/agents/switch/", "on", "ada", on="owner")

    def reads(self) -> Jobs:
        run = self._post(self.sam, f"cases/{self.case}/investigation", {}).json()["id"]
        self._post(self.sam, f"cases/{self.case}/questions", {"question": "Why?"})
        self.desk.wait_until_investigated()
        subjects = {
            "case": self.case,
            "run": run,
            "proposal": self.waiting[0]["id"],
            "now": int(datetime.now(UTC).timestamp() * 1e6),
            "request": self.sam.post("/api/v1/requests", json={"text": "A desk."}).json()["id"],
            "alert": self.desk.sql(f"SELECT max(id) FROM triage_alert WHERE case_id = {self.case}"),
            "audit": self.desk.sql("SELECT max(id) FROM triage_audit WHERE answered_at IS NULL"),
        }
        paths = [*(f"/queues/main/?{view}" for view in QUEUE_VIEWS), *PAGES]
        for path in *paths, *(f"/api/v1/{call}" for call in CALLS):
            yield path, partial(_read, self.sam, path.format(**subjects))
        for part in "investigation", "conversation", "lookups":
            path = f"/cases/{self.case}/advice/?part={part}"
            yield f"A case's {part}", partial(self.sam.get, path, headers=HTMX)
        ida = self.desk.signed_in("ida")
        for path in OF_AN_ADMINISTRATOR:
            yield f"{path}, for an administrator", partial(_read, self.ada, path)
        for path in OF_A_SMALL_QUEUE:
            yield f"{path}, for a small queue", partial(_read, ida, path)
        for path in "/", "/dashboard/", "/handover/", "/misses/":
            yield f"{path}, which leads on", partial(self.sam.get, path)
        stranger = self.desk.client()
        yield "/accounts/login/", partial(_read, stranger, "/accounts/login/")
        monitor = {"Authorization": f"Bearer {METRICS_TOKEN}"}
        yield "/metrics", partial(stranger.get, "/metrics", headers=monitor)

    def at_the_limit(self) -> Jobs:
        """The most cases that one call may change."""
        free = "queue_id = 1 AND state = 'open' AND verdict = '' AND claimed_by_id IS NULL"
        rows = self.desk.rows(
            f"SELECT id, version FROM triage_case WHERE {free} AND id < {min(self.ids)} "
            f"ORDER BY id DESC LIMIT {2 * ROUNDS * MOST}"
        )
        parts = batched(rows, MOST, strict=True)

        def answer() -> httpx2.Response:
            cases = [{"id": pk, "version": version} for pk, version in next(parts)]
            return self._post(self.ana, "verdicts", {"verdict": "noise", "cases": cases})

        def merge() -> httpx2.Response:
            lead, *others = (pk for pk, _ in next(parts))
            return self._post(self.ana, f"cases/{lead}/merge", {"cases": others})

        yield f"{MOST} cases: one verdict", answer
        yield f"{MOST} cases: merging them", merge
        yield f"{MOST} cases: their page", lambda: _read(self.ana, f"/cases/{self.last['id']}/")
        yield (
            f"{MOST} cases: a verdict on their lead",
            partial(self._post, self.ana, "cases/ID/verdict", {"verdict": "noise"}),
        )

    def upheavals(self) -> Jobs:
        """Each has much of the desk judged again, which takes minutes. So they come last."""
        turns, names = count(1), count()

        def switch() -> httpx2.Response:
            body = {"learned_closing": next(turns) % 2 == 1}
            return self.sam.post("/api/v1/queues/main/closing", json=body)

        def save_rule() -> httpx2.Response:
            form = {"name": f"r{next(names)}", "condition": 'title == "Absent"', "rationale": "."}
            form["review_by"] = str(datetime.now(UTC).date() + timedelta(days=1))
            reply = self.sam.post("/rules/new/?queue=main", data=form)
            assert reply.is_redirect, "The rule was refused."
            return reply

        misses = list(self._misses())
        saved = count(self.desk.sql("SELECT max(id) FROM triage_rule") + 1)
        yield "POST /api/v1/queues/NAME/closing", switch
        yield "Saving a rule", save_rule
        yield "Retiring a rule", lambda: self.sam.post(f"/rules/{next(saved)}/retire/")
        yield "A verdict, and the next case, while the queue is judged again", self._answer
        yield from misses

    def miss(self) -> Job:
        """All that the seed's rule closed is near it, so there can be only one."""
        return self._auditing("real")

    def _misses(self) -> Jobs:
        """A miss suspends its rule, so each needs one of its own."""
        names = [f"chore-{letter}" for letter in ascii_lowercase[: 2 * ROUNDS]]
        rule, post = CONFIG["rules"][0], self.desk.poster("feed")
        self.desk.apply({"rules": [rule | {"name": n, "when": f'title == "{n}"'} for n in names]})
        bodies = ([{"title": n, "host": f"h-{h}"} for h in range(NEAR_A_MISS)] for n in names)
        send(self.desk.port, list(map(post, bodies)))
        self.desk.wait_until_grouped()
        closed = "SELECT min(id) FROM triage_case WHERE closer LIKE 'rule:chore-%' GROUP BY closer"
        ids = [pk for (pk,) in self.desk.rows(closed)]

        def by_call() -> httpx2.Response:
            return self.ana.post(f"/api/v1/cases/{ids.pop()}/verdict", json={"verdict": "real"})

        def by_page() -> httpx2.Response:
            path = f"/cases/{ids.pop()}/act/?tab=auto"
            return self.ana.post(path, data={"do": "real"}, headers=HTMX)

        yield "A miss, by the API", by_call
        yield self.forms.look("/misses/main/", "after a miss")
        yield self.forms.form("/misses/main/act/", "taking note", note=AS_SHOWN)
        yield self.forms.form("/misses/main/act/", "letting it close", resume=AS_SHOWN)
        yield "A miss, and its case", by_page
        yield self.forms.look("/queues/main/", "after a miss", "ana")

    def _on_proposals(self) -> Jobs:
        def reject() -> httpx2.Response:
            self.last = self.waiting.pop()
            return decide("reject")

        def decide(decision: str) -> httpx2.Response:
            body = {"decision": decision, "reason": "So.", "digest": self.last["digest"]}
            return self._post(self.sam, "proposals/ID/decisions", body)

        def signed(step: str, **body: object) -> httpx2.Response:
            signature = {"digest": self.last["digest"]}
            return self._post(self.ana, f"proposals/ID/{step}", body | signature)

        own = {"action": "own", "reason": "To try.", "arguments": {"host": "a"}}
        yield self._call("proposals", self.action)
        yield "POST /api/v1/proposals/ID/decisions", reject
        yield self._call("proposals", own, ", with no case")
        yield self._call("proposals/ID/withdraw")
        yield self._call("proposals", own, ", once more")
        yield self._call("proposals/ID/comments", {"text": "Soon?"})
        yield "POST /api/v1/proposals/ID/edit", partial(signed, "edit", arguments={"host": "b"})
        yield self._call("proposals/ID/escalate")
        yield "POST /api/v1/proposals/ID/decisions, approve", partial(decide, "approve")
        yield "POST /api/v1/proposals/ID/claim", partial(signed, "claim")
        yield self._call("proposals/ID/report", {"outcome": "unknown"})
        yield self._call("proposals/ID/settle", {"succeeded": True, "reason": "So."}, by=self.sam)

    def _on_undoing(self) -> Jobs:
        block = {"action": "block", "reason": "To try."}
        bodies = [block | {"case": self.ids.pop()} for _ in range(2 * ROUNDS)]
        ids = [self._post(self.ana, "proposals", body).json()["id"] for body in bodies]
        self.ana.get(f"/api/v1/proposals/{ids[-1]}?wait=30")

        def by_page() -> httpx2.Response:
            return self.ana.post(f"/approvals/{ids.pop()}/act/", data={"do": "undo"})

        def by_call() -> httpx2.Response:
            return self._post(self.ana, f"proposals/{ids.pop()}/undo", {})

        yield "POST /approvals/ID/act/, undo", by_page
        yield "POST /api/v1/proposals/ID/undo", by_call

    def _on_intake(self) -> Jobs:
        alert = {"title": "Sent by hand", "host": "desk-1"}
        payload = {"summary": "Paged", "source": "desk-1", "severity": "warning"}
        key = self.desk.run("token", "--source", "pager")
        event = {"routing_key": key, "event_action": "trigger", "payload": payload}
        yield self._call("alerts?source=by-hand", alert)
        yield "POST /v2/enqueue", partial(self.desk.client().post, "/v2/enqueue", json=event)

    def _on_requests(self) -> Jobs:
        yield self._call("requests", {"text": "A chair."})
        yield self._call("requests/ID/messages", {"text": "A blue one."})
        yield self._call("cases/ID/messages", {"text": "Coming."}, by=self.sam)
        yield self._call("cases/ID/route", {"queue": "side"}, by=self.sam)

    def _on_cases(self) -> Jobs:
        def fresh(deed: str, body: Body, note: str = "") -> tuple[str, Job]:
            def job() -> httpx2.Response:
                return self.ana.post(f"/api/v1/cases/{ids.pop()}/{deed}", json=body)

            return f"POST /api/v1/cases/ID/{deed}{note}", lambda: self._noted(job())

        def merge() -> httpx2.Response:
            one, other = ids.pop(), ids.pop()
            merged = self.ana.post(f"/api/v1/cases/{one}/merge", json={"cases": [other]})
            self.last = {"id": other if merged.json()["id"] == one else one}
            return merged

        def answer_one_of_many() -> httpx2.Response:
            shown = {name: self.last[name] for name in ("id", "version")}
            return self.ana.post("/api/v1/verdicts", json={"verdict": "noise", "cases": [shown]})

        ids = self.ids
        yield fresh("verdict", {"verdict": "noise"})
        yield fresh("claim", {})
        yield "POST /api/v1/verdicts, on one case", answer_one_of_many
        yield self._call("cases/ID/undo")
        yield self._call("cases/ID/release")
        yield fresh("snooze", {"minutes": 600})
        yield fresh("assign", {"to": "sam"})
        yield fresh("comments", {"text": "@sam"})
        yield self._call("cases/ID/move", {"queue": "side"})
        yield fresh("verdict", {"verdict": "real"}, ", real")
        yield self._call("cases/ID/resolve")
        yield self._call("cases/ID/reopen")
        yield "POST /api/v1/cases/ID/merge", merge
        yield self._call("cases/ID/split-off")

    def _answer(self) -> httpx2.Response:
        form = {"do": "noise", "next": str(self.ids[-2])}
        return self.ana.post(f"/cases/{self.ids.pop()}/act/", data=form, headers=HTMX)

    def _auditing(self, verdict: str) -> Job:
        waiting = f"SELECT id FROM triage_audit WHERE answered_at IS NULL LIMIT {ROUNDS}"
        ids = [pk for (pk,) in self.desk.rows(waiting)]
        return lambda: self.sam.post(f"/audits/{ids.pop()}/answer/", data={"do": verdict})

    def _call(
        self, path: str, body: Body | None = None, note: str = "", by: httpx2.Client | None = None
    ) -> tuple[str, Job]:
        return f"POST /api/v1/{path}{note}", partial(self._post, by or self.ana, path, body or {})

    def _post(self, by: httpx2.Client, path: str, body: Body) -> httpx2.Response:
        """ID stands for that of the last reply."""
        path = path.replace("ID", str(self.last.get("id")))
        return self._noted(by.post(f"/api/v1/{path}", json=body))

    def _noted(self, response: httpx2.Response) -> httpx2.Response:
        self.last = response.json()
        return response


def _read(by: httpx2.Client, path: str) -> httpx2.Response:
    """It raises for a redirect too, which would pass for a quick page."""
    return by.get(path).raise_for_status()
