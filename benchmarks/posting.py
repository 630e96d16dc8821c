"""The forms that the sweep posts, as a browser would. A round does each job once, in order."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from typing import Any

import httpx2

from benchmarks.harness import PASSWORD, Desk, send

ROUNDS = 12
# Heads the names of what checks or sets a password, which is slow on purpose.
HASHED = "With a password:"
HTMX = {"HX-Request": "true"}
Job = Callable[[], httpx2.Response]
Jobs = Iterator[tuple[str, Job]]
Body = dict[str, Any]
# Stands for what the last page had in its field or button of the same name.
AS_SHOWN = object()
# Stands for a name that has not been used.
UNUSED = object()
SAMPLE = '{"name": "Disk full", "node": "web-1", "level": "high", "at": "2026-01-02T03:04:05Z"}'


class Poster:
    """In a path, ID stands for the number that the last redirect named."""

    def __init__(self, desk: Desk, people: dict[str, httpx2.Client], case_ids: list[int]) -> None:
        self.desk, self.people, self.case_ids = desk, people, case_ids
        self.id, self.page, self.numbers = "", "", count()

    def changes(self) -> Jobs:
        yield from self._on_cases()
        yield from self._on_splitting()
        yield from self._on_proposals()
        yield from self._on_sources()
        yield from self._on_runbooks()
        yield from self._on_people()
        yield self.form("/notices/act/", "all read", read=2**31)
        yield self.form("/queues/main/views/?q=proxy", "a view", name="Proxies")

    def on_requests(self) -> Jobs:
        yield self.form("/requests/", "a request", text="A chair.")
        yield self.form("/requests/ID/", "a reply", text="A blue one.")

    def on_config(self) -> Jobs:
        new = "/admin/config/users/item/"
        yield self._answered(new, "to review", "ada", name=UNUSED)
        yield self.form(new, "to apply", "ada", name=AS_SHOWN, reviewed=AS_SHOWN)

    def on_signing_in(self) -> Jobs:
        browser = self.desk.client()

        def post(path: str, **form: str) -> httpx2.Response:
            browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
            response = browser.post(path, data=form)
            assert response.is_redirect, response.text
            return response

        browser.get("/accounts/login/")
        sign_in = partial(post, "/accounts/login/", login="ana", password=PASSWORD)
        yield f"{HASHED} signing in", sign_in
        yield "Signing out", partial(post, "/accounts/logout/")

    def form(self, path: str, what: str, by: str = "sam", **fields: object) -> tuple[str, Job]:
        """A form that redirects once it is taken."""
        return f"POST {path}, {what}", partial(self._post, by, path, fields)

    def look(self, path: str, what: str, by: str = "sam") -> tuple[str, Job]:
        def job() -> httpx2.Response:
            response = self.people[by].get(path.replace("ID", self.id)).raise_for_status()
            self.page = response.text
            return response

        return f"{path}, {what}", job

    def _answered(self, path: str, what: str, by: str = "sam", **fields: object) -> tuple[str, Job]:
        """A form that is answered with a page."""
        return f"POST {path}, {what}", partial(self._post, by, path, fields, redirects=False)

    def _on_cases(self) -> Jobs:
        def deed(what: str, fields: Body, *, is_fresh: bool = False) -> tuple[str, Job]:
            def job() -> httpx2.Response:
                self.id = str(self.case_ids.pop()) if is_fresh else self.id
                form = {"next": self.case_ids[-1]} | fields
                return self.people["ana"].post(f"/cases/{self.id}/act/", data=form, headers=HTMX)

            return f"POST /cases/ID/act/, {what}", job

        yield deed("claim", {"do": "claim"}, is_fresh=True)
        yield deed("release", {"do": "release"})
        yield deed("comment", {"do": "comment", "note": "@sam"})
        yield deed("expected", {"do": "expected"})
        yield deed("undo", {"do": "undo"})
        yield deed("assign", {"assign-to": "sam"})
        yield deed("snooze", {"snooze": 600}, is_fresh=True)
        yield deed("move", {"move-to": "side"}, is_fresh=True)
        yield deed("real", {"do": "real"}, is_fresh=True)
        yield deed("resolve", {"do": "resolve"})
        yield deed("reopen", {"do": "reopen"})
        yield "/queues/main/batch/, of 10 ticked", self._tick
        yield "POST /queues/main/batch/, a verdict on 10", self._answer_ticked

    def _on_splitting(self) -> Jobs:
        titles = "Volume 1 is full", "Volume 2 is full"
        alerts = [{"title": title, "host": f"nas-{n}"} for n in range(ROUNDS) for title in titles]
        first = self.desk.sql("SELECT max(id) FROM triage_case")
        send(self.desk.port, [self.desk.poster("other")(alerts * 5)])
        self.desk.wait_until_grouped()
        made = f"SELECT id FROM triage_case WHERE id > {first} AND title LIKE 'Volume%'"
        ids = [pk for (pk,) in self.desk.rows(made)]

        def look() -> httpx2.Response:
            self.id = str(ids.pop())
            return self.look("/cases/ID/split/", "", "ana")[1]()

        def split() -> httpx2.Response:
            form = {"do": "split", "series": self._value("series", AS_SHOWN)}
            return self.people["ana"].post(f"/cases/{self.id}/act/", data=form)

        yield "/cases/ID/split/, of two kinds", look
        yield "POST /cases/ID/act/, split", split

    def _tick(self) -> httpx2.Response:
        ticked = {"case": [self.case_ids.pop() for _ in range(10)]}
        response = self.people["ana"].get("/queues/main/batch/", params=ticked)
        self.page = response.text
        return response

    def _answer_ticked(self) -> httpx2.Response:
        shown = sorted(set(re.findall(r'name="case" value="(\d+:\d+)"', self.page)))
        return self._post("ana", "/queues/main/batch/", {"do": "noise", "case": shown})

    def _on_proposals(self) -> Jobs:
        new, act, host = "/approvals/new/?action=own", "/approvals/ID/act/", "argument-host"
        yield self.form(new, "a proposal", "ana", reason="To try.", **{host: "a"})
        yield self.form("/approvals/ID/edit/", "a change", "ana", **{host: "b"})
        yield self.form(act, "comment", do="comment", reason="Soon?")
        yield self.form(act, "escalate", "ana", do="escalate")
        yield self.look("/approvals/ID/", "to decide")
        yield self.form(act, "reject", do="reject", reason="So.", digest=AS_SHOWN)

    def _on_sources(self) -> Jobs:
        def send_junk() -> httpx2.Response:
            junk = b"\x00 unreadable %d" % next(self.numbers)
            response = sender.post("/api/v1/sources/other/alerts", content=junk)
            assert response.is_client_error, response.text
            return httpx2.Response(200)

        def letter(what: str, do: str) -> tuple[str, Job]:
            def job() -> httpx2.Response:
                self.id = re.findall(r"/dead-letters/(\d+)/", self.page)[0]
                path = f"/dead-letters/{self.id}/"
                sam = self.people["sam"]
                return sam.post(f"{path}act/", data={"do": do}) if do else sam.get(path)

            return what, job

        sender = self.desk.client(self.desk.run("token", "--source", "other"))
        yield "An unreadable alert", send_junk
        yield self.look("/sources/other/", "with a dead letter")
        yield letter("/dead-letters/ID/", "")
        yield letter("POST /dead-letters/ID/act/, retry", "retry")
        yield letter("POST /dead-letters/ID/act/, dismiss", "dismiss")
        yield self.form("/sources/other/act/", "a test alert", do="test")
        yield self._answered("/sources/other/mapping/", "a draft", do="draft", sample=SAMPLE)
        table = "title,host\n" + "".join(f"Uploaded,up-{n}\n" for n in range(10))
        yield self._answered("/upload/", "10 alerts", into="alerts:other", file=("a.csv", table))
        assets = "name,criticality\n" + "".join(f"up-{n},high\n" for n in range(10))
        yield self._answered("/upload/assets/", "10 assets", "ada", file=("a.csv", assets))

    def _on_runbooks(self) -> Jobs:
        def read() -> httpx2.Response:
            self.id = re.findall(r"/runbooks/(\d+)/", self.page)[0]
            return self.people["sam"].get(f"/runbooks/{self.id}/")

        text = "# Disk full\n\nClear the old logs, then grow the volume."
        yield self.form("/runbooks/", "a runbook", queues="main", files=("disk.md", text))
        yield self.look("/runbooks/", "with one")
        yield "/runbooks/ID/", read
        yield self.form("/runbooks/ID/", "still right", confirm="")
        yield self.form("/runbooks/ID/", "removal", remove="")

    def _on_people(self) -> Jobs:
        ids = dict(self.desk.rows("SELECT username, id FROM accounts_user"))
        soon = (datetime.now(UTC) + timedelta(days=2)).date()
        source = self.desk.sql("SELECT id FROM triage_source WHERE name = 'prom'")
        yield self.form("/profile/", "saving", theme="light")
        yield self.form("/profile/away/", "away", away=ids["sam"], until=soon)
        yield self.form("/profile/away/", "back", back=ids["sam"])
        yield self._answered("/profile/tokens/", "a token", label="A", scopes="read", days=7)
        yield self._answered("/people/", "an invitation", "ada", invite=ids["una"])
        yield self._answered("/admin/tokens/", "a source's", "ada", source=source)

    def _post(self, by: str, path: str, fields: Body, *, redirects: bool = True) -> httpx2.Response:
        files = {name: value for name, value in fields.items() if isinstance(value, tuple)}
        data = {name: self._value(name, v) for name, v in fields.items() if name not in files}
        path = path.replace("ID", self.id)
        response = self.people[by].post(path, data=data, files=files or None)
        assert response.is_redirect == redirects, (path, response.text[-2_000:])
        assert "errorlist" not in response.text, (path, response.text[-2_000:])
        if named := re.search(r"/(\d+)/", response.headers.get("Location", "")):
            self.id = named[1]
        self.page = response.text or self.page
        return response

    def _value(self, name: str, value: object) -> object:
        if value is AS_SHOWN:
            return re.findall(rf'name="{name}" value="([^"]+)"', self.page)[0]
        return f"new-{next(self.numbers)}" if value is UNUSED else value
