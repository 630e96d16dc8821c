import gzip
import json

import pytest
from django.core.management import call_command

from common.errors import Refusal
from tests.helpers import rule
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
