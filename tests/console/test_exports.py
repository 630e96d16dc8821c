import csv
import hashlib
import io
import json
from zipfile import ZipFile

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pytest_django.asserts import assertContains, assertNotContains

from common.text import as_text
from console.exports import tables
from tests.helpers import rule
from trail import chain, checking, signing
from trail.models import Note


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def unzipped(response):
    archive = ZipFile(io.BytesIO(response.getvalue()))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(A1)", " =1", "\tx", "\rx", "\uff1d1"])
def test_what_a_spreadsheet_would_run_is_marked_as_text(text):
    assert as_text(text) == f"'{text}"


def test_users_text_stays_text_in_csv_and_is_exact_in_json(desk):
    title = '=HYPERLINK("x";"é"), y'
    desk.verdict(desk.alert(title, host="@host"), "noise", note="-2+3\nmore")
    ana = desk.browser("ana")

    [row] = table(ana.get("/exports/cases/").getvalue())

    assert (row["title"], row["entities"], row["verdict_by"]) == (f"'{title}", "'@host", "ana")
    assert json.loads(ana.get("/exports/cases/?format=jsonl").getvalue())["title"] == title
    assert "'-2+3\nmore" in [row["why"] for row in table(ana.get("/exports/trail/").getvalue())]


def test_filters_are_the_same_by_page_api_and_command(desk, tmp_path):
    desk.alert("Disk old")
    desk.wait(days=1)
    desk.verdict(desk.alert("Disk closed"), "noise")
    desk.alert("Disk open"), desk.alert("Fan open"), desk.alert("Disk other", source="probes")
    asked = {"queue": "security", "state": "open", "q": "disk", "since": "2026-03-03"}
    query, out = "&".join(f"{k}={v}" for k, v in asked.items()), tmp_path / "cases.csv"

    call_command("export", "cases", out=out, **asked)

    assert [row["title"] for row in table(out.read_bytes())] == ["Disk open"]
    assert desk.browser("ana").get("/exports/cases/", asked).getvalue() == out.read_bytes()
    assert desk.call("ana", f"/exports/cases?{query}").getvalue() == out.read_bytes()
    assert desk.events().count("account.exported") == 3
    assert len(table(desk.call("ana", "/exports/cases?until=2026-03-02").getvalue())) == 1
    for bad in "since=soon", "until=9999-12-31", "since=2026-02-02&until=2026-01-01", "queue=%00":
        assert desk.browser("ana").get(f"/exports/cases/?{bad}").status_code == 422
        assert desk.call("ana", f"/exports/trail?{bad}").status_code == 422


def test_rows_are_read_a_batch_at_a_time(desk, monkeypatch):
    monkeypatch.setattr(tables, "BATCH", 2)
    ids = [desk.alert(host=host).pk for host in "abcde"]
    chunks = iter(desk.call("ana", "/exports/cases?format=jsonl").streaming_content)

    with CaptureQueriesContext(connection) as queries:
        first = next(chunks)
    assert sum("LIMIT 2" in query["sql"] for query in queries) == 1
    desk.alert("Too late")

    assert first.count(b"\n") == 2
    assert [json.loads(line)["id"] for line in b"".join([first, *chunks]).splitlines()] == ids


@pytest.mark.promise(8)
def test_no_export_shows_another_queue(desk, target):
    desk.change_action(http={"url": target.url})
    desk.apply(rules=[rule("false", rationale="hushhush")])
    case = desk.alert("hushhush")
    desk.verdict(case, "real", note="hushhush")
    desk.work(desk.approved(case=case.pk, reason="hushhush"))
    olga = desk.browser("olga")

    files = [olga.get(f"/exports/{what}/").getvalue() for what in ("cases", "trail")]
    files += unzipped(olga.get("/exports/pack/")).values()

    assert not any(word in file for file in files for word in (b"hushhush", b"security"))
    assert olga.get("/exports/cases/?queue=security").status_code == 404
    assert olga.get(f"/cases/{case.pk}/record/").status_code == 404
    assert desk.call("ana", "/exports/pack").status_code == 403


def test_an_audit_stays_blind(desk):
    desk.change_queue(audit_rate=1)
    desk.apply(rules=[rule("true", rationale="hushhush")])
    case, sue = desk.alert(), desk.browser("sue")

    def telling(browser):
        paths = "/exports/cases/", "/exports/trail/", "/trail/", f"/cases/{case.pk}/record/"
        files = [browser.get(path).getvalue() for path in paths]
        return [b"hushhush" in file or b"rule:known" in file for file in files]

    assert telling(sue) == [False] * 4
    assert b"rule:known" not in unzipped(sue.get("/exports/pack/"))["trail.csv"]
    assert telling(desk.browser("ana")) == [True] * 4
    desk.verdict(case, "noise", by="sue")
    assert telling(sue)[1:] == [True] * 3


def test_the_record_says_who_confirmed_what(desk, target):
    desk.change_action(http={"url": target.url})
    case = desk.alert("<b>Stolen</b>", description="Seen at the airport")
    proposal = desk.work(desk.approved(case=case.pk))

    page = desk.browser("ana").get(f"/cases/{case.pk}/record/")

    for words in "Seen at the airport", "Erase every file on pc-7", proposal["digest"], "wiped":
        assertContains(page, words)
    assertContains(page, "Approved by", count=2)
    assertNotContains(page, "<b>")
    assert desk.events(case_id=case.pk)[-1] == "account.exported"


def test_the_pack(desk, target, tmp_path):
    desk.change_action(http={"url": target.url})
    desk.apply(users=[{"name": "otto", "auditor": True}], rules=[rule("true")])
    desk.alert()
    desk.work(desk.approved())
    desk.wait(days=1)
    desk.apply(users=[{"name": "ben"}])
    chain.seal()

    files = unzipped(desk.call("otto", "/exports/pack"))

    sums = [line.split() for line in files.pop("SHA256SUMS").decode().splitlines()]
    assert {name: sum_ for sum_, name in sums} == {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items()
    }
    [ran] = table(files["executions.csv"])
    assert (ran["signers"], ran["digest_holds"]) == ("sam, sue", "true")
    assert json.loads(ran["policy"])["quorum"] == 2
    held = {(r["person"], r["right"]): r["until"] for r in table(files["rights.csv"])}
    assert held["ben", "analyst of security"] == "2026-03-03T12:00:00+00:00"
    assert held["max", "approver of wipe-laptop"] == held["otto", "auditor of the desk"] == ""
    assert "added the rule known" in [row["what"] for row in table(files["rule_changes.csv"])]
    assert table(files["miss_bounds.csv"])[0]["at_most"] == "1"
    assert b"The trail is whole" in files["index.html"]
    (tmp_path / "proof").write_bytes(files["proof.jsonl"])
    assert checking.check_file(tmp_path / "proof", [signing.public_key()]).sealed == chain.end()[0]
    assert "proof.jsonl" not in unzipped(desk.call("sam", "/exports/pack"))

    desk.wait(days=1)
    Note.objects.update(text="changed")
    later = unzipped(desk.call("otto", "/exports/pack?since=2026-03-04"))
    assert b"The trail is not whole" in later["index.html"]
    assert (table(later["executions.csv"]), b'"ben"' in later["rights.csv"]) == ([], False)
