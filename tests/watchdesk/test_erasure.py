import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import DatabaseError, transaction

from agents.models import Finding, Run
from common.errors import Conflict
from tests.helpers import blocks_of, config, index_all, while_indexing
from tests.pages import SECRET, furnish
from trail import chain, proof
from trail.checking import Broken
from trail.models import Entry, Note
from triage import grams, indexing, search
from triage.models import Audit, Case, DeadLetter, Figure, Lesson, SearchBlock, SearchPosting
from watchdesk.erasure import cases, retention
from watchdesk.management.commands.erase import Command

pytestmark = pytest.mark.promise(7)


def tables_with(word):
    return {
        model._meta.db_table
        for model in apps.get_models()
        if word in str(list(model._base_manager.values_list()))
    }


def erase(*arguments):
    command = Command()
    command.prepare = lambda: None
    call_command(command, *arguments)


def test_retention_is_off_until_set_and_then_leaves_no_text(desk, settings, claude, monkeypatch):
    monkeypatch.setattr(cases, "ALERTS", 3)
    made = furnish(desk)
    desk.propose(reason=SECRET, arguments={"host": f"{SECRET}-2"})
    Run.objects.update(state="ended", due_at=None, task=SECRET)
    DeadLetter.objects.update(settled_at=desk.time.now)
    for _ in range(3):
        desk.wait(hours=5)
        desk.work()
    Audit.objects.update(answered_at=desk.time.now)
    Case.objects.update(state="closed", closed_at=desk.time.now, due_at=None)
    desk.wait(days=31)
    chain.seal()
    before, figures = tables_with(SECRET), list(Figure.objects.values())
    retention.sweep()
    assert tables_with(SECRET) == before

    settings.RETENTION_DAYS = 30
    retention.sweep()

    config_tables = {"triage_rule", "triage_ruleversion", "agents_runbook", "agents_passage"}
    assert tables_with(SECRET) == {*config_tables, "agents_posting", "trail_entry", "trail_note"}
    named = Entry.objects.filter(data__contains=SECRET)
    assert {entry.event for entry in named} == {"config.runbook"}
    assert not Note.objects.filter(text__contains=SECRET).exclude(entry__event__startswith="config")
    assert not search.matching(Case.objects.all(), SECRET)
    assert list(Figure.objects.values()) == figures
    assert proof.verify().erased > 0
    assert sum(retention.count(desk.time.now).values()) == 0
    for path in (
        "cases/{case}",
        "cases/{case}/record",
        "approvals/{proposal}",
        "runs/{run}",
        "trail",
    ):
        assert desk.browser("ada").get(f"/{path.format(**made)}/", follow=True).status_code == 200
    assert desk.call("ana", f"/requests/{made['request']}").status_code == 200
    Note.objects.first().delete()
    with pytest.raises(Broken, match="changed or removed"):
        proof.verify()


def test_erasing_asks_first_and_spares_what_is_open_or_other(desk, capsys):
    desk.teach("Login by carol", "pc-1", "real")
    desk.teach("Disk full")
    desk.alert("Mail from carol", "pc-2")

    erase("--matching", "carol")
    assert "Would erase: cases (1)." in capsys.readouterr().out
    assert desk.cases()[0].title == "Login by carol"
    erase("--matching", "carol", "--yes", "--reason", "Request 7")

    assert [case.title for case in desk.cases()] == ["[erased]", "Disk full", "Mail from carol"]
    assert Lesson.objects.get(is_real=True).title == "[erased]"
    assert desk.events()[-1] == "trail.erased"
    assert desk.alert("Login by carol", "pc-1").pk != desk.cases()[0].pk
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        Finding.objects.update(summary="Something else")


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_the_search_index_keeps_no_piece_of_an_erased_word(desk, monkeypatch, is_cut_short):
    def pieces():
        return grams.of("ж") & {each.pk % grams.GRAMS for each in SearchPosting.objects.all()}

    blocks_of(monkeypatch, 1)
    monkeypatch.setattr(search, "OWN_TEXT", 25)
    desk.alert("Login by жжжж", description="жжжж" * 9)
    desk.teach("Login by жжжж")
    desk.teach("Disk full")
    index_all()
    assert pieces()
    assert SearchBlock.objects.filter(table="triage_moretext")

    if is_cut_short:
        monkeypatch.setattr(indexing, "shed_erased", lambda: None)
    erase("--matching", "жжжж", "--yes", "--reason", "Asked")
    if is_cut_short:
        index_all()

    assert not pieces()
    assert search.matching(Case.objects.all(), "disk").count() == 1


def test_texts_that_were_read_before_an_erasure_are_not_indexed_after_it(desk, monkeypatch):
    blocks_of(monkeypatch, 1)
    desk.teach("Login by жжжж")
    while_indexing(monkeypatch, lambda: erase("--matching", "жжжж", "--yes", "--reason", "Asked"))

    indexing.step()

    assert (desk.cases()[0].title, SearchPosting.objects.count()) == ("[erased]", 0)


def test_erasing_a_case_takes_those_merged_into_it(desk):
    both = [desk.alert("Login by carol"), desk.alert("Mail from carol")]
    lead = desk.call("ana", f"/cases/{both[0].pk}/merge", {"cases": [both[1].pk]}).json()["id"]
    desk.verdict(Case.objects.get(pk=lead), "expected")
    desk.work()

    erase("--case", str(lead), "--yes", "--reason", "Asked")

    assert tables_with("carol") == set()
    assert desk.browser("ana").get(f"/cases/{lead}/").status_code == 200


def test_retention_takes_what_was_written_on_an_erased_case(desk):
    case = desk.alert()
    desk.verdict(case, "expected")
    erase("--case", str(case.pk), "--yes", "--reason", "Asked")
    desk.call("ana", f"/cases/{case.pk}/comments", {"text": "It was carol."})
    assert tables_with("carol") == {"trail_note"}
    desk.wait(days=2)

    erase("--older-than", "1", "--yes", "--reason", "Old")

    assert tables_with("carol") == set()


def test_only_a_removed_account_is_erased(desk):
    desk.apply(users=[{"name": "cj", "full_name": "Carol Jones", "email": "carol@example.com"}])
    with pytest.raises(Conflict):
        erase("--user", "cj", "--yes", "--reason", "Left")
    desk.apply(prune=True, **config())

    erase("--user", "cj", "--yes", "--reason", "Left")

    assert tables_with("arol") == set()
    assert proof.verify().erased > 0


@pytest.mark.promise(6)
def test_an_erased_proposal_cannot_be_undone(desk, target):
    desk.change_action(http={"url": target.url}, undo={"http": {"url": target.url}})
    proposal = desk.work(desk.approved())

    erase("--proposal", str(proposal["id"]), "--yes", "--reason", "Asked")

    reply = desk.call("sam", f"/proposals/{proposal['id']}/undo", {})
    assert (reply.status_code, "erased" in reply.json()["detail"]) == (409, True)
