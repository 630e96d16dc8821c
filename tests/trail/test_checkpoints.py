import json
import os
import shutil
import subprocess

import pytest
from django.db import transaction

from common.errors import Refusal
from tests.helpers import at_once
from tests.live.desk import WATCHDESK, eventually
from tests.trail.test_chain import tamper, write
from trail import chain, checking, copies, hashing, losses, proof, services, signing
from trail.checking import Broken
from trail.events import Event
from trail.models import Checkpoint, Entry, Note, Seal, Unsealed

pytestmark = pytest.mark.promise(7)


@pytest.fixture
def ids(transactional_db, time):
    """Four entries, with a checkpoint after the second and after the fourth."""
    made = []
    for hour in 1, 1, 2, 2:
        time.now = time.now.replace(hour=12 + hour)
        made.append(write())
        chain.seal()
    time.now = time.now.replace(minute=1)
    return made


def cut_back(ids, position):
    """To an earlier state that was whole in itself, as an old dump would."""
    tamper(f"DELETE FROM trail_seal WHERE position > {position}")
    tamper(f"DELETE FROM trail_entry WHERE id >= {ids[position]}")
    Checkpoint.objects.filter(position__gt=position).delete()


def rebuild(entry_id):
    tamper(f"UPDATE trail_entry SET actor_id = 9 WHERE id = {entry_id}")
    tamper("DELETE FROM trail_seal")
    head = hashing.GENESIS
    for position, entry in enumerate(Entry.objects.order_by("pk"), start=1):
        head = hashing.link(head, entry.digest())
        Seal.objects.create(position=position, entry=entry, hash=head)


def test_one_checkpoint_an_hour_is_kept_in_the_database_and_outside(ids):
    assert list(Checkpoint.objects.order_by("pk").values_list("position", flat=True)) == [2, 4]
    assert sorted(each["position"] for each in copies.read()) == [2, 4]
    assert proof.verify().copied == 4


@pytest.mark.parametrize(
    ("meddle", "fault"),
    [
        (lambda ids: cut_back(ids, 2), "cut off after entry {1}"),
        (lambda ids: cut_back(ids, 0), "cut off before its first entry"),
        (lambda ids: rebuild(ids[2]), "rebuilt: from entry {2} to entry {3}"),
        (
            lambda ids: (rebuild(ids[0]), Checkpoint.objects.all().delete()),
            "rebuilt: from entry {0}",
        ),
        (lambda _: Checkpoint.objects.filter(pk=1).delete(), "Checkpoint 1 was removed"),
        (lambda _: Checkpoint.objects.all().delete(), "Checkpoint . was removed"),
        (lambda _: Checkpoint.objects.filter(pk=2).update(at="2020"), "Checkpoint 2 was changed"),
    ],
)
def test_meddling_shows_and_further_sealing_does_not_hide_it(ids, meddle, fault):
    meddle(ids)

    with pytest.raises(Broken, match=fault.format(*ids)):
        proof.verify()
    for _ in range(5):
        write()
        chain.seal()
    with pytest.raises(Broken):
        proof.verify()


def test_an_entry_cannot_be_slipped_in_before_the_first(ids):
    forged = write()
    Unsealed.objects.all().delete()
    Seal.objects.create(position=0, entry_id=forged, hash=hashing.GENESIS)

    with pytest.raises(Broken, match=f"Entry {forged} was inserted"):
        proof.verify()


def test_a_copy_that_is_torn_behind_or_unwritable_raises_no_alarm(ids, time, caplog):
    with (copies.folder() / copies.EARLIER).open("a") as file:
        file.write('\n{"at":"20')
    blocked = copies.folder() / ".lock"
    blocked.unlink()
    blocked.mkdir()
    time.now = time.now.replace(hour=20)
    write()
    chain.seal()
    assert "cannot be copied" in caplog.text
    assert (proof.verify().sealed, proof.verify().copied) == (5, 4)

    blocked.rmdir()
    chain.seal()
    assert sorted(each["position"] for each in copies.read()) == [2, 4, 5]

    shutil.rmtree(copies.folder())
    assert "would not show" in str(proof.verify())


def test_verifying_beside_writers_sealers_and_erasers_raises_no_alarm(transactional_db):
    def work():
        for _ in range(12):
            written = write()
            chain.seal()
            with transaction.atomic():
                losses.erase(Entry.objects.filter(pk=written), what="a text", why="")

    at_once(work, work, lambda: [proof.verify() for _ in range(15)])

    assert proof.verify().erased == 24


@pytest.mark.parametrize("sealed_anew", [0, 3])
def test_a_recorded_restore_excuses_only_what_it_lost(ids, time, sealed_anew):
    cut_back(ids, 2)
    for _ in range(sealed_anew):
        write()
        chain.seal()

    losses.accept_restore("From last night's dump")

    assert "Restored at" in str(proof.verify())
    time.now = time.now.replace(hour=20)
    end, later = chain.end()[0], write()
    chain.seal()
    cut_back({end: later}, end)
    with pytest.raises(Broken, match="cut off"):
        proof.verify()


def test_an_erasure_that_the_key_did_not_sign_excuses_nothing(ids):
    with transaction.atomic():
        Note.objects.filter(pk=ids[1]).delete()
        signed = signing.sign("erasure", entries=[]) | {"entries": [ids[1]]}
        services.record(services.draft(Event.ERASED, what="a text", signed=signed))

    with pytest.raises(Broken, match="erasure record was changed"):
        proof.verify()


def test_after_a_change_of_key_the_former_one_must_be_named(ids, settings):
    former, settings.SECRET_KEY = signing.public_key(), "another"
    write()
    chain.seal()
    with pytest.raises(Broken, match="not trusted"):
        proof.verify()

    settings.FORMER_TRAIL_KEYS = [former]

    assert proof.verify().sealed == 5


def test_a_command_seals_while_it_runs_and_when_it_fails(transactional_db, monkeypatch):
    def command():
        with chain.sealing():
            write()
            raise Refusal

    with pytest.raises(Refusal):
        command()
    assert proof.verify().sealed == 1

    monkeypatch.setattr(chain, "EVERY_SECONDS", 0.01)
    with chain.sealing():
        write()
        eventually(lambda: not Unsealed.objects.exists())


def test_an_export_verifies_with_only_the_public_key(ids, tmp_path):
    with transaction.atomic():
        losses.erase(Entry.objects.filter(pk=ids[0]), what="a text", why="Asked")
    chain.seal()
    path, key = tmp_path / "proof.jsonl", signing.public_key()
    whole = b"".join(proof.export(actors={"1": "ana"})).decode()
    path.write_text(whole)

    command = [WATCHDESK, "trail", "verify", path, "--key", key]
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    done = subprocess.run(command, env=env, capture_output=True, text=True)

    assert (done.returncode, "Sealed: 5." in done.stdout) == (0, True)
    assert list(tmp_path.iterdir()) == [path]
    lines = whole.splitlines(keepends=True)
    older = [
        line
        for line in lines
        if next(iter(json.loads(line).values())).get("position", 0) <= 2 or '"export"' in line
    ]
    for text, fault in [
        (whole.replace("because", "other", 1), f"text of entry {ids[1]}"),
        (whole.replace('","text":"be', 'be","text":"', 1), f"text of entry {ids[1]}"),
        (whole.replace('"ana"', '"ben"'), "export record was changed"),
        ("".join(older), "cut off"),
        (whole[:-9], f"Line {len(lines)} "),
        ("", "first line"),
    ]:
        path.write_text(text)
        with pytest.raises(Broken, match=fault):
            checking.check_file(path, [key])
    path.write_text(whole)
    with pytest.raises(Broken, match="not trusted"):
        checking.check_file(path, ["0" * 64])
