import pytest
from django.db import DatabaseError, connection, transaction

from common import append_only
from tests.helpers import at_once
from trail import chain, proof, services
from trail.checking import Broken
from trail.events import Event
from trail.models import Entry, Seal, Unsealed

pytestmark = pytest.mark.promise(7)
NO_TIME = {"sqlite": "2026-02-31 00:00:00", "postgresql": "infinity"}[connection.vendor]


def write(why="because"):
    draft = services.draft(Event.SIGNED_IN, why=why)
    with transaction.atomic():
        services.record(draft)
    return draft.entry.pk


def tamper(sql):
    with connection.schema_editor() as editor:
        append_only.unprotect(editor, "trail_entry")
        append_only.unprotect(editor, "trail_seal")
        editor.execute(sql)
        append_only.protect(editor, "trail_entry")
        append_only.protect(editor, "trail_seal", "position")


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE trail_entry SET actor_id = 1",
        "DELETE FROM trail_entry",
        "UPDATE trail_seal SET hash = 'x'",
        "DELETE FROM trail_seal",
        {
            "sqlite": "INSERT OR REPLACE INTO trail_entry SELECT * FROM trail_entry",
            "postgresql": "TRUNCATE trail_entry",
        }[connection.vendor],
    ],
)
def test_the_database_refuses_to_change_the_trail(db, sql):
    write()
    chain.seal()

    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        connection.cursor().execute(sql)


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize(
    ("sql", "fault"),
    [
        ("UPDATE trail_entry SET actor_id = 9 WHERE id = {id}", "Entry {id} .*changed"),
        ("UPDATE trail_entry SET at = '2020-01-01' WHERE id = {id}", "Entry {id} .*changed"),
        (f"UPDATE trail_entry SET at = '{NO_TIME}' WHERE id = {{id}}", "Entry {id} .*changed"),
        ("UPDATE trail_entry SET data = x'7b7d' WHERE id = {id}", "Entry {id} .*changed"),
        ("DELETE FROM trail_entry WHERE id = {id}", "Entry {id} was removed"),
        ("UPDATE trail_note SET text = 'other' WHERE entry_id = {id}", "text of entry {id}"),
        (
            "UPDATE trail_note SET salt = substr(salt, 1, 31), text = substr(salt, 32) || text "
            "WHERE entry_id = {id}",
            "text of entry {id}",
        ),
        ("DELETE FROM trail_note WHERE entry_id = {id}", "text of entry {id}"),
        (
            "INSERT INTO trail_entry (id, at, event, data, note_hash) "
            "VALUES (999999, '2020-01-01', 'x', '', '')",
            "Entry 999999 was inserted",
        ),
    ],
)
def test_verify_names_what_was_tampered_with(transactional_db, sql, fault, sealed):
    _, middle, _ = write(), write(), write()
    if sealed:
        chain.seal()
    assert proof.verify().sealed == (3 if sealed else 0)

    tamper(sql.format(id=middle))

    with pytest.raises(Broken, match=fault.format(id=middle)):
        proof.verify()


def test_verify_notices_an_entry_removed_with_its_seal(transactional_db):
    _, middle, _ = write(), write(), write()
    chain.seal()

    tamper(f"DELETE FROM trail_entry WHERE id = {middle}")
    tamper(f"DELETE FROM trail_seal WHERE entry_id = {middle}")

    with pytest.raises(Broken, match="position 2 was removed"):
        proof.verify()


def test_an_entry_that_commits_late_is_still_sealed(db):
    for id_taken_earlier_or_later in 20, 10:
        entry = services.draft(Event.SIGNED_IN)
        entry.entry.pk = id_taken_earlier_or_later
        services.record(entry)
        chain.seal()

    assert list(Seal.objects.order_by("position").values_list("entry", flat=True)) == [20, 10]
    assert proof.verify().sealed == 2


def test_sealers_and_writers_at_once_make_one_chain(transactional_db):
    def write_and_seal():
        for _ in range(15):
            write()
            chain.seal()

    at_once(*[write_and_seal] * 4)

    assert (proof.verify().sealed, proof.verify().waiting) == (60, 0)


def test_an_entry_cannot_be_written_outside_a_transaction(transactional_db):
    with pytest.raises(RuntimeError):
        services.record(services.draft(Event.SIGNED_IN))


def test_a_change_whose_entry_fails_is_not_made(desk, monkeypatch):
    case = desk.alert()
    desk.token("ana")
    monkeypatch.setattr(Entry, "digest", lambda _: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        desk.verdict(case, "noise")

    assert desk.cases()[0].state == "open"


def test_a_sealed_entry_put_back_in_line_does_not_stop_the_sealer(db):
    first = write()
    chain.seal()
    Unsealed.objects.create(entry_id=first, digest="x")
    write()

    chain.seal()

    assert proof.verify().sealed == 2
