"""How each connection to PostgreSQL is set up, and the statements that it keeps."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple

from psycopg import Connection, errors, postgres, pq
from psycopg.abc import Buffer
from psycopg.adapt import Loader, PyFormat, Transformer

from common.direct import with_marks

SETTINGS = [
    "set_config('DateStyle', 'ISO', false)",
    "set_config('random_page_cost', '1.1', false)",
    # Compiling a query, or starting workers for it, takes longer than any of ours should.
    "set_config('jit', 'off', false)",
    "set_config('max_parallel_workers_per_gather', '0', false)",
]
# psycopg sends a number as the smallest type that holds it, which would make three statements.
WIDENED = {postgres.types[name].oid: postgres.types["int8"].oid for name in ("int2", "int4")}


class TimeLoader(Loader):
    """Django's own reads each time with a regular expression, and a case has ten."""

    # Django looks for this, and keeps the connection in that zone.
    timezone = UTC

    def load(self, data: Buffer) -> datetime:
        return datetime.fromisoformat(str(data, "ascii"))


class Result(NamedTuple):
    rows: list[Any]
    changed: int


class Statement:
    def __init__(self, sql: str, connection: Connection[Any]) -> None:
        numbered = with_marks(sql, map("${}".format, count(1)))
        self.sql, self.name = numbered.encode(), b""
        self.reader, self.has_loaders = Transformer(connection), False

    def read(self, result: Any) -> Result:
        self.reader.set_pgresult(result, set_loaders=not self.has_loaders)
        self.has_loaders = True
        rows = self.reader.load_rows(0, result.ntuples, tuple)
        self.reader.set_pgresult(None, set_loaders=False)
        return Result(rows, result.command_tuples or 0)


class Statements:
    """Run by psycopg's binding of libpq. Unlike its cursors' plans, these outlast a rollback."""

    def __init__(self, connection: Connection[Any]) -> None:
        self.connection, self.writer = connection, Transformer(connection)
        self.known: dict[tuple[object, ...], Statement] = {}
        self.numbers = count()

    def run(self, sql: str, parameters: Sequence[Any], keep_plan: bool) -> Result:
        line: Any = self.connection.pgconn
        values = self.writer.dump_sequence(parameters, [PyFormat.TEXT] * len(parameters))
        types = [WIDENED.get(oid, oid) for oid in self.writer.types or ()]
        if (key := (sql, *types)) not in self.known:
            self.known[key] = Statement(sql, self.connection)
        statement = self.known[key]
        if not self.connection.autocommit and line.transaction_status == pq.TransactionStatus.IDLE:
            self._checked(line.exec_(b"BEGIN"))
        if keep_plan and not statement.name:
            name = b"watchdesk_%d" % next(self.numbers)
            self._checked(line.prepare(name, statement.sql, types))
            statement.name = name
        try:
            if keep_plan:
                return statement.read(self._checked(line.exec_prepared(statement.name, values)))
            return statement.read(self._checked(line.exec_params(statement.sql, values, types)))
        except errors.FeatureNotSupported:
            # A migration has changed the type of a column that it reads.
            del self.known[key]
            raise

    def _checked(self, result: Any) -> Any:
        if result.status in (pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK):
            return result
        if self.connection.broken:
            raise errors.OperationalError(result.get_error_message())
        raise errors.error_from_result(result)


def tune(db: Any) -> None:
    db.connection.adapters.register_loader("timestamptz", TimeLoader)
    db.connection.execute(f"SELECT {', '.join(SETTINGS)}")
    db.statements = Statements(db.connection)
