from contextlib import suppress

import pytest
from django.db import IntegrityError, NotSupportedError, OperationalError, connection, transaction

from common import direct
from common.locks import exclusive
from tests.helpers import at_once

pytestmark = pytest.mark.by_database
ADD, READ = "INSERT INTO scratch VALUES (%s, %s)", "SELECT text FROM scratch WHERE id >= %s"


@pytest.fixture
def table(transactional_db):
    direct.changed("CREATE TABLE scratch (id bigint PRIMARY KEY, text varchar(9))", [])
    yield
    direct.changed("DROP TABLE scratch", [])


def test_it_is_part_of_the_transaction_and_fails_as_the_orm_does(table):
    with suppress(KeyError), transaction.atomic():
        assert direct.changed(ADD, [1, "gone"]) == 1
        raise KeyError
    for row in (2, "50%s é"), (2**40, None):
        direct.changed(ADD, row)
    with pytest.raises(IntegrityError), transaction.atomic():
        direct.changed(ADD, [2, "again"])

    assert direct.rows(f"{READ} ORDER BY id", [0]) == [("50%s é",), (None,)]
    assert direct.rows(f"{READ} AND text LIKE '50%%'", [0], keep_plan=False) == [("50%s é",)]


def test_it_recovers_from_a_changed_column_and_from_a_lost_connection(table):
    direct.changed(ADD, [1, "a"])
    assert direct.rows(READ, [0]) == [("a",)]
    if connection.vendor == "postgresql":
        direct.changed("ALTER TABLE scratch ALTER text TYPE text", [])
        with pytest.raises(NotSupportedError):
            direct.rows(READ, [0])
        assert direct.rows(READ, [0]) == [("a",)]
        for sql in "SELECT pg_terminate_backend(pg_backend_pid())", "SELECT 1":
            with pytest.raises(OperationalError):
                direct.rows(sql, [])
    connection.close()

    assert [direct.rows(READ, [0]) for _ in range(2)] == 2 * [[("a",)]]


def test_a_lock_that_was_given_up_with_a_savepoint_is_taken_again(table):
    direct.changed(ADD, [0, ""])

    def count():
        for _ in range(20):
            with transaction.atomic():
                with suppress(KeyError), exclusive("count"):
                    raise KeyError
                with exclusive("count"), exclusive("count"):
                    [(number,)] = direct.rows("SELECT id FROM scratch", [])
                    direct.changed("UPDATE scratch SET id = %s", [number + 1])

    at_once(count, count, count)

    assert direct.rows("SELECT id FROM scratch", []) == [(60,)]
