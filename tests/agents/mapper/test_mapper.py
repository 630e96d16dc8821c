import json
from collections import defaultdict
from datetime import datetime, timedelta

import pytest
from django.core.management import call_command
from pydantic import ValidationError

from agents.mapper import drafting, samples
from agents.mapper.contract import Choice, MappingDraft
from agents.mapper.preview import preview
from agents.mapper.profile import profile
from agents.mapper.writing import as_yaml
from common.errors import Invalid
from tests.helpers import shared

T = "2026-03-14T10:00:00Z"


def mapped(body):
    sample = samples.from_body((body if isinstance(body, str) else json.dumps(body)).encode())
    draft = drafting.draft(sample)
    return draft, preview(as_yaml(draft), sample)


def test_it_finds_title_and_time_in_most_public_formats():
    folder, right = shared("payloads"), defaultdict(list)
    for sample in json.loads((folder / "expected.json").read_text()):
        if (first := sample["first"]) and first["title_contains"]:
            alerts = mapped((folder / sample["file"]).read_text())[1].alerts
            alert = next((each for each in alerts if each.title != "(no title)"), alerts[0])
            gaps = [
                abs(datetime.fromisoformat(each) - alert.occurred_at)
                for each in first["occurred_at"] or []
                if alert.occurred_at
            ]
            on_time = (
                min(gaps) < timedelta(milliseconds=1)
                if gaps
                else not (alert.occurred_at or first["occurred_at"])
            )
            right[sample["format"]].append(
                on_time and first["title_contains"].lower() in alert.title.lower()
            )

    assert sum(map(all, right.values())) >= 10, dict(right)


@pytest.mark.parametrize(
    "body",
    [
        {"monitor": {"name": "Disk is full", "hostname": "db-1"}, "heartbeat": {"time": T}},
        {
            "count": 1,
            "results": [{"check_name": "Disk is full", "ts": 1773482400, "server": "db-1"}],
        },
        {
            "payload": json.dumps(
                {"msg": "Disk is full", "firedAt": T, "endsAt": "2027-01-01", "node": "db-1"}
            )
        },
        {
            "incident": {
                "policy_name": "Disk is full",
                "started_at": 1773482400000,
                "host": "db-1",
            },
            "user": {"title": "Head of IT"},
        },
        "Date,Time,Event,Host\n14/03/2026,10:00,Disk is full,db-1\n",
        {"clock": 1773482400, "name": "Disk is full", "impactedEntities": ["db-1"]},
        {
            "alert": {"message": "Disk is full", "description": "It has no room", "entity": "db-1"},
            "createdAt": T,
        },
        {"rule.name": "Disk is full", "rule.description": "Finds them", "ts": T, "host": "db-1"},
        "Night report\n\nNo;Alert Name;Device;Raised On\n1;Disk is full;db-1;14/03/2026 10:00\n",
    ],
)
def test_it_maps_shapes_that_no_format_has(body):
    (alert,) = mapped(body)[1].alerts

    assert (alert.title, alert.occurred_at) == ("Disk is full", datetime.fromisoformat(T))
    assert alert.entities[0].value == "db-1"


def test_it_leaves_a_short_scale_and_an_ambiguous_date_to_a_person():
    draft, result = mapped("summary,priority,date\nDisk full,1,03/04/2026\nFan slow,4,03/04/2026\n")

    assert (draft.status, draft.summary[-22:]) == ("partial", "Check dates, severity.")
    assert [alert.severity.label for alert in result.alerts] == ["medium", "medium"]
    assert result.misfits[0] == ("line 2", "time '03/04/2026' is ambiguous")


def test_it_abstains_with_no_text_and_may_not_skip_records():
    assert drafting.draft(samples.from_body(b'{"a": 1}')).reason == "no_title"
    choices = [Choice(key=key, value="a", evidence="b") for key in ("title", "skip")]
    with pytest.raises(ValidationError, match="only a person"):
        MappingDraft(status="answered", reason="mapped", summary="s", choices=choices)


def test_a_samples_text_cannot_write_the_mapping():
    odd = 'x\nskip: "@" #\u2028\x00\ud800 `'
    draft, result = mapped({f"{odd} title": odd, "level": odd[:12]})

    assert (draft.spec.skip, len(result.alerts), result.skipped) == (None, 1, 0)


def test_the_profile_describes_each_field():
    (field,) = profile([{"n": 3}, {"n": None}, {"n": 9}, {"n": 3}]).fields

    assert (field.type, field.nulls, field.distinct, field.range) == (
        "number",
        1,
        ["3", "9"],
        "3 to 9",
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title: [", "not valid YAML"),
        ("titel: a", "titel: this key is unknown"),
        ("title: a..b", "not JMESPath"),
        ("title: nope(a)", "no function nope"),
        ("title: a" + " | [@, @]" * 40, "too many lists"),
        ("title: a\nseverity: {field: b, values: {1: bad}}", "severity.values.1"),
    ],
)
def test_a_wrong_mapping_is_refused_by_its_key(text, cause):
    with pytest.raises(Invalid, match=cause):
        preview(text, [])


def test_the_command_prints_a_mapping_that_it_can_preview(db, tmp_path, capsys):
    (sample := tmp_path / "a.jsonl").write_text('{"subject": "Disk full"}\n{"other": 1}\n')
    call_command("map", sample, "--profile")
    (mapping := tmp_path / "m.yaml").write_text(capsys.readouterr().out)

    call_command("map", sample, "--mapping", mapping)

    assert capsys.readouterr().out.startswith("1 alert; 1 misfit.")


def test_an_expression_that_doubles_its_text_is_stopped():
    text = "title: a\ndescription: a" + " | to_string([@])" * 50

    assert "its description" in preview(text, samples.from_body(b'{"a": "b"}')).misfits[0][1]
