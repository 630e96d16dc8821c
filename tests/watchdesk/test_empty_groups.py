import json

import pytest
from django.core.management import call_command

from tests.helpers import config
from watchdesk.doctor import desk as checks


@pytest.fixture
def warnings(desk, tmp_path, capsys):
    def apply(given, *flags):
        (file := tmp_path / "desk.yaml").write_text(json.dumps(given))
        call_command("apply", file, *flags)
        return capsys.readouterr().err.splitlines()

    return apply


def notes():
    found = [each for check in checks.CHECKS for each in check() if each.level == "note"]
    return [each.found for each in found if each.found.startswith("The group")]


@pytest.mark.parametrize("is_dry", [True, False])
def test_apply_warns_of_a_mistyped_group_and_doctor_notes_it(warnings, is_dry):
    given = config()
    given["queues"][0]["analysts"] = ["analyst"]
    given["actions"][0]["approval"]["steps"][1]["group"] = "manager"

    first, second = warnings(given, *["--dry-run"] * is_dry)

    assert "group analyst has no member" in first
    assert "queues.security.analysts" in first
    assert "group manager has no member" in second
    assert "actions.wipe-laptop.approval" in second
    assert len(notes()) == (0 if is_dry else 2)


def test_a_mapped_group_and_the_agents_are_not_empty(warnings):
    given = config() | {"sso_groups": [{"name": "SOC", "groups": ["night"]}]}
    given["queues"][0]["analysts"] = ["night"]
    given["actions"][0]["proposers"] = ["agents"]

    assert (warnings(given), notes()) == ([], [])


def test_members_whom_the_file_leaves_out_count_unless_they_are_pruned(warnings):
    given = config()
    given["users"] = [user for user in given["users"] if user["name"] != "max"]

    assert warnings(given) == []
    assert "group managers" in warnings(given, "--prune", "--dry-run")[0]
