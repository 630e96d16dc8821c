from zipfile import ZipFile

import pytest
from django.apps import apps
from django.core.management import call_command

from accounts.models import UserToken
from approvals.models import Proposal
from common.errors import Conflict, Invalid
from console.models import Notice
from tests.helpers import at_once
from tests.pages import SECRET, furnish
from trail import chain, proof
from triage import search
from triage.models import Case
from watchdesk.backups import tables
from watchdesk.backups.restoring import restore
from watchdesk.backups.writing import back_up

pytestmark = pytest.mark.promise(7)


def rows():
    return {
        model._meta.db_table: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
        if model._meta.db_table not in {*tables.PASSING, "trail_checkpoint"}
    }


def lose_the_database():
    call_command("flush", interactive=False, verbosity=0)


def test_a_restore_gives_back_every_row_and_overwrites_nothing(committed_desk, claude, tmp_path):
    desk, path = committed_desk, tmp_path / "desk.zip"
    furnish(desk)
    desk.token("olga")
    gone = UserToken.objects.latest("pk").pk
    UserToken.objects.filter(pk=gone).delete()
    back_up(path)
    before, found = rows(), search.matching(Case.objects.all(), SECRET).count()
    desk.alert("After the backup")
    chain.seal()
    desk.wait(minutes=1)
    for again in back_up, restore:
        with pytest.raises(Conflict):
            again(path)
    lose_the_database()
    (tmp_path / "half.zip").write_bytes(path.read_bytes()[:-99])
    with pytest.raises(Invalid, match="damaged"):
        restore(tmp_path / "half.zip")

    report = restore(path)

    after = rows()
    for table in "trail_entry", "trail_note", "trail_seal":
        after[table].pop()
    assert after == before
    assert len(report.restores) == 1
    assert search.matching(Case.objects.all(), SECRET).count() == found > 0
    desk.token("max")
    assert UserToken.objects.latest("pk").pk > gone


def test_a_zip_of_the_wrong_shape_is_refused(committed_desk, tmp_path):
    back_up(tmp_path / "desk.zip")
    lose_the_database()
    first = f"{Notice._meta.db_table}.jsonl"
    for member, content in ("desk.json", "[]"), (first, ""), (first, '["other"]'):
        with ZipFile(tmp_path / "desk.zip") as good, ZipFile(tmp_path / "bad.zip", "w") as bad:
            for name in good.namelist():
                bad.writestr(name, content if name == member else good.read(name))

        with pytest.raises(Invalid, match="damaged"):
            restore(tmp_path / "bad.zip")


def test_a_backup_is_private_whatever_lay_in_its_folder(committed_desk, tmp_path):
    (left := tmp_path / ".desk.zip.draft").touch()
    left.chmod(0o666)

    back_up(tmp_path / "desk.zip")

    assert (tmp_path / "desk.zip").stat().st_mode & 0o777 == 0o600


@pytest.mark.promise(6)
def test_a_backup_is_of_one_moment_and_repeats_no_action(
    committed_desk, target, tmp_path, monkeypatch
):
    desk, dump = committed_desk, tables.dump
    desk.change_action(http={"url": target.url})
    desk.approved()

    def dump_while_the_desk_works(table):
        yield from dump(table)
        if table._meta.db_table == "trail_entry":
            at_once(lambda: (desk.work(), desk.alert(), chain.seal()))

    monkeypatch.setattr(tables, "dump", dump_while_the_desk_works)
    back_up(tmp_path / "desk.zip")
    desk.wait(minutes=1)
    lose_the_database()

    restore(tmp_path / "desk.zip")

    desk.work()
    assert (len(target.calls), Proposal.objects.get().state, desk.cases()) == (1, "unknown", [])
    assert proof.verify().restores
