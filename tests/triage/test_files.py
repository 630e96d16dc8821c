import gzip
import io
import json
import re
from datetime import datetime

import openpyxl
import pytest
from django.core.management import call_command

from common.errors import Refusal
from tests.helpers import rule
from triage.intake import bodies, documents, files, workbooks
from triage.models import Alert, DeadLetter

CLEAN = 'time,title,host\n2026-03-14T10:00:00Z,"Disk full, again",wéb-1\n'
EXPECTED = {
    "title": "Disk full, again",
    "occurred_at": "2026-03-14T10:00:00+00:00",
    "state": "firing",
    "severity": "medium",
    "entities": ["wéb-1"],
}


@pytest.fixture
def ingest(desk, tmp_path, capsys):
    def run(content, *options, name="alerts.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        call_command("ingest", path, *options)
        return capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f"```csv\n{CLEAN}```\nAnything else?\n",
        '```json\n[{"title": "Disk full, again", "time": 1773482400,\n"host": "wéb-1"}]\n```\n',
        CLEAN.replace("é", "e\u0301"),
        "Weekly export\n\n" + CLEAN + ",,\n  \n",
        "sep=;\nTime ;TITLE;Host;\n1773482400;Disk full, again; wéb-1;\n",
        "host\ttitle\ttime\nwéb-1\tDisk full,\u00a0again\t14 Mar 2026 10:00\n",
        '{\n "Title": "Disk full, again",\n "time": 1773482400,\n "host": "wéb-1"\n}',
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(ingest, content):
    output = ingest(content, "--format", "generic", "--dry-run")

    assert (json.loads(output.out), output.err) == (EXPECTED, "")
    assert not Alert.objects.exists()


def test_a_dry_run_shows_null_for_no_time(ingest):
    assert json.loads(ingest("title\na, b\n", "--dry-run").out)["occurred_at"] is None


def test_a_gzipped_file_ends_in_cases_with_no_worker(ingest, desk):
    output = ingest(gzip.compress(CLEAN.encode()), "--source", "scripts", name="a.CSV.GZ")

    assert output.out == "Took in 1 alert.\n"
    assert "100%" in output.err
    assert [(case.state, case.alert_count) for case in desk.cases()] == [("open", 1)]


def test_label_columns_reach_nothing(ingest, desk):
    desk.apply(rules=[rule('fields.verdict == "noise"')])

    ingest("title,Verdict,note,queue,team\na,noise,scan,uptime,red\n", "--source", "scripts")

    assert json.loads(Alert.objects.get().original) == {"title": "a", "team": "red"}
    assert desk.cases()[0].state == "open"


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (CLEAN.encode("cp1252"), "a.csv", "--encoding"),
        (CLEAN.encode("utf-16"), "a.csv", "--encoding"),
        (CLEAN + "03/04/2026,b,h\n", "a.csv", "Line 3: time '03/04/2026' is ambiguous.*--dates"),
        (CLEAN + '1773482400,"b,h\n1773482400,c,h\n', "a.csv", "line 3: the row is not valid CSV"),
        ("title,host,Host\na,b,c\n", "a.csv", "'host' is there twice"),
        ("name,host\na,b\n", "a.csv", "'title' column"),
        ('[\n{"title": "a"},\n]', "a.json", "not valid JSON.*line [23]"),
        ("", "a.csv", "empty"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "a.csv.gz", "ended before"),
    ],
)
def test_a_refused_file_names_the_cause_and_stores_nothing(ingest, content, name, cause):
    with pytest.raises(Refusal, match=cause):
        ingest(content, "--source", "scripts", name=name)

    assert not Alert.objects.exists()


def test_options_settle_what_is_ambiguous(ingest):
    content = "title,time\né,03/04/2026\n".encode("cp1252")

    alert = json.loads(ingest(content, "--dry-run", "--encoding=cp1252", "--dates=day-first").out)

    assert (alert["title"], alert["occurred_at"][:10]) == ("é", "2026-04-03")


def test_a_shifted_row_is_stored_and_pointed_out(ingest):
    output = ingest("title,host\nDisk full, again,web-1\n", "--source", "scripts")

    assert "Line 2: the row has more cells than the header" in output.err
    assert "web-1" in Alert.objects.get().original


def test_a_bad_line_goes_to_dead_letters_and_the_rest_is_taken(ingest):
    output = ingest('{"title": "a"}\n{"title": \n{"title": "c"}\n', "--source", "scripts")

    assert output.out == "Took in 2 alerts. Kept in dead letters: 1.\n"
    assert "Line 2: not valid JSON" in DeadLetter.objects.get().cause


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize("time", [datetime.fromisoformat("2026-03-14T10:00"), 1773482400.0])
def test_a_workbook_reads_like_the_clean_file(ingest, time):
    rows = [
        ["Weekly export"],
        [],
        [None, "Time", "Title", "Host"],
        [None, time, "Disk full, again", "wéb-1"],
    ]

    assert json.loads(ingest(workbook(data=rows), "--dry-run", name="a.xlsx").out) == EXPECTED


def test_a_workbook_that_is_ambiguous_damaged_or_a_bomb_is_refused(ingest, monkeypatch):
    two = workbook(may=[["title"], ["a"]], june=[["title"], ["b"]])

    assert '"b"' in ingest(two, "--dry-run", "--sheet=june", name="a.xlsx").out
    for content, cause in (two, "--sheet"), (two[:-50], "not a workbook"):
        with pytest.raises(Refusal, match=cause):
            ingest(content, "--dry-run", name="a.xlsx")
    monkeypatch.setattr(workbooks, "UNPACKED_LIMIT", 1_000)
    with pytest.raises(Refusal, match="unpacks to over"):
        ingest(two, "--dry-run", name="a.xlsx")


def test_one_plain_date_settles_the_others(ingest):
    output = ingest("title,time\na,2026-01-01\nb,03/04/2026\nc,25/04/2026\n", "--dry-run")

    assert re.findall(r"2026-\d\d-\d\d", output.out) == ["2026-01-01", "2026-04-03", "2026-04-25"]


@pytest.mark.parametrize("row", ['{"title": "a"}\n', '{"title": "a", "time": 1773482400}\n'])
def test_a_file_that_is_ingested_again_or_has_grown_adds_only_what_is_new(ingest, row):
    for copies in 2, 2, 3:
        ingest("17\n".join([row, row * (copies - 1)]), "--source", "scripts")
        assert (Alert.objects.count(), DeadLetter.objects.count()) == (copies, 1)


def test_rows_with_no_time_are_known_by_their_whole_file(ingest):
    for name, rows, total in [
        ("a.csv", "xxy", 3),
        ("copy.csv", "xxy", 3),
        ("copy.csv", "xxyz", 4),
        ("a.csv", "xw", 6),
    ]:
        ingest("\n".join(["title", *rows]), "--source", "scripts", name=name)
        assert Alert.objects.count() == total


@pytest.mark.parametrize("batch", [1, 2, 3])
def test_rows_with_an_id_and_no_time_survive_an_interruption(ingest, desk, monkeypatch, batch):
    states = "firing firing resolved firing resolved resolved".split()
    content = "title,id,state\n" + "".join(f"a,1,{state}\n" for state in states)
    monkeypatch.setattr(files, "BATCH", batch)
    with monkeypatch.context() as patch:
        patch.setattr("agents.pipeline.drain", lambda: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ingest(content, "--source", "scripts")

    for hours in 30, 0, 30:
        desk.wait(hours=hours)
        ingest(content, "--source", "scripts")
        assert [a.is_resolved for a in Alert.objects.order_by("pk")] == [False, True] * 2


def test_a_senders_own_verdict_is_no_label(ingest):
    ingest('{"title": "a", "verdict": {"action": "drop"}}', "--source", "scripts")

    assert "drop" in Alert.objects.get().original


def test_a_body_of_many_records_is_checked_whole_and_not_held(desk, monkeypatch):
    assert 10 * 2**20 / len('{"title":"a"},') < bodies.RECORDS_PER_BODY
    monkeypatch.setattr(bodies, "RECORDS_HELD", 2)
    monkeypatch.setattr(bodies, "BATCH", 2)
    body = [1, 2, 3, *[{"title": "a"}] * 3]

    assert desk.post(json.dumps(body).encode()[:-1]).status_code == 400
    assert desk.send(body) == {"accepted": 3, "repeats": 0, "dead_letters": 3}
    assert Alert.objects.count() == 3


def test_a_sheet_of_far_flung_cells_is_refused(ingest, monkeypatch):
    monkeypatch.setattr(workbooks, "MOST_CELLS", 1_000)

    with pytest.raises(Refusal, match="spans over"):
        ingest(workbook(a=[["title"], {"XFD": 1}]), "--dry-run", name="a.xlsx")


def test_overlapping_exports_share_their_timed_rows_only(ingest):
    ingest("title,time\nuntimed,\nold,1773482400\n", "--source", "scripts", name="monday.csv")
    ingest("title,time\nuntimed,\nnew,1773482500\nold,1773482400\n", "--source", "scripts")

    assert sorted(a.title for a in Alert.objects.all()) == ["new", "old", "untimed", "untimed"]


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_is_read_in_pieces_whatever_they_cut(monkeypatch, indent):
    rows = [{"title": "\ud83d" * (n % 90), "n": 10**n, "ok": True} for n in range(99)]
    monkeypatch.setattr(documents, "CHUNK", 7)
    text = io.StringIO(json.dumps(rows, indent=indent))
    found = documents.read(text.read(1), 1, text)

    assert next(found).value == rows[0]
    assert text.tell() < 500
    assert [item.value for item in found] == rows[1:]
