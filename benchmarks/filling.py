"""Fills a desk, or Alerta, to a given size: a seed goes through the product, and SQL copies it."""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

import psycopg

from benchmarks import alerta, traffic
from benchmarks.harness import Desk, Server, request, send

# The open cases of the seed. A tenth as many again are closed, and each case has nine alerts.
SEED = 10_000
ALERTS_A_CASE = 9
VERDICTS, REQUESTS = 200, 300
HELP = {"name": "help", "analysts": ["a"], "supervisors": ["s"], "takes_requests": True}
# A copy's ids begin this far after those of the one before.
GAP = 1_000_000
HOSTS = "replace({}, 'host-1-', 'host-' || (k + 1) || '-')"
KEY = "substr({}, 1, 26) || '-' || k"
ID = f"{{}} + k * {GAP}"
UUID = "lower(hex(randomblob(16)))"
INDEX = "from triage import indexing\nwhile indexing.step(): pass"
COPIES: dict[str, dict[str, str]] = {
    "triage_case": {"id": ID, "key": KEY, "search_text": HOSTS, "entities": HOSTS},
    "triage_alert": {"id": ID, "case_id": ID, "entities": HOSTS, "original": HOSTS},
    "triage_sighting": {"id": ID, "case_id": ID, "entity": HOSTS},
    "triage_audit": {"id": ID, "case_id": ID},
    "triage_lesson": {"id": ID, "case_id": ID, "key": KEY, "entity": HOSTS},
    "agents_finding": {"id": ID, "case_id": ID},
    "agents_run": {
        "id": ID,
        "case_id": ID,
        "answer_json": """replace({}, '"result":"R', '"result":"R' || k)""",
    },
    "agents_step": {"id": ID, "run_id": ID},
    "trail_entry": {"id": ID, "case_id": ID},
}
OF_REQUESTS: dict[str, dict[str, str]] = {
    "triage_message": {"id": ID, "request_id": ID},
    "triage_routingexample": {"id": ID, "request_id": ID},
}
OF_PROPOSALS: dict[str, dict[str, str]] = {
    "approvals_proposal": {"id": ID, "case_id": ID, "key": UUID},
    "approvals_proposal_reached": {"id": ID, "proposal_id": ID},
    "approvals_decision": {"id": ID, "proposal_id": ID},
    "console_notice": {"id": ID, "proposal_id": ID},
}


def filled(desk: Desk, open_cases: int, *, with_requests: bool = False) -> Desk:
    """The desk must be stopped, and is left so."""
    # With six digits, a step's id needs only `k` before it to be cited in a copy.
    desk.sql(
        f"SELECT setval('agents_step_id_seq', {GAP // 10})"
        if desk.database.startswith("postgres")
        else f"INSERT INTO sqlite_sequence VALUES ('agents_step', {GAP // 10})"
    )
    desk.start()
    seed(desk)
    if with_requests:
        _add_requests(desk)
    desk.stop()
    if open_cases >= 2 * SEED:
        _grow(desk, open_cases)
    return desk


def seed(desk: Desk) -> None:
    """The desk must be running."""
    cases = list(islice(traffic.distinct(), SEED * 11 // 10 + VERDICTS))
    cases[::11] = [each._replace(severity="info") for each in cases[::11]]
    alerts = [traffic.for_watchdesk(each) for each in cases for _ in range(ALERTS_A_CASE)]
    post = desk.poster("feed")
    send(desk.port, [post(alerts[at : at + 900]) for at in range(0, len(alerts), 900)])
    desk.wait_until_judged()
    with closing(desk.signed_in("ana")) as ana:
        page = ana.get(f"/api/v1/cases?state=open&limit={VERDICTS}").json()["items"]
        for number, case in enumerate(page):
            verdict = "noise" if number % 50 else "real"
            ana.post(f"/api/v1/cases/{case['id']}/verdict", json={"verdict": verdict})
            if verdict == "real":
                ana.post(f"/api/v1/cases/{case['id']}/resolve", json={})
    desk.wait_until_judged()
    desk.wait_until_investigated()


def _add_requests(desk: Desk) -> None:
    """All of one person, as an integration's would be. Each is sent on, and most are then done."""
    desk.apply({"queues": [HELP]})
    ana, sam = desk.signed_in("ana"), desk.signed_in("sam")
    for number, each in enumerate(islice(traffic.distinct(3), REQUESTS)):
        made = sam.post("/api/v1/requests", json={"text": f"Please see to the {each.title}."})
        path = f"/api/v1/cases/{made.json()['id']}"
        ana.post(f"{path}/route", json={"queue": HELP["name"]}).raise_for_status()
        ana.post(f"{path}/messages", json={"text": "Which?", "question": True}).raise_for_status()
        if number % 10:
            ana.post(f"{path}/resolve", json={}).raise_for_status()
    desk.wait_until_investigated()


def add_proposals(desk: Desk, action: str) -> None:
    """One for each hundred open cases, all approved and run. The desk is stopped, and left so."""
    desk.start()
    ana, sam = desk.signed_in("ana"), desk.signed_in("sam")
    for (case,) in desk.rows(f"SELECT id FROM triage_case ORDER BY id LIMIT {SEED // 100}"):
        body = {"action": action, "reason": "For the benchmark.", "case": case}
        made = ana.post("/api/v1/proposals", json=body).json()
        path, decision = f"/api/v1/proposals/{made['id']}", {"digest": made["digest"]}
        sam.post(f"{path}/decisions", json=decision | {"decision": "approve"}).raise_for_status()
    assert ana.get(f"{path}?wait=30").json()["state"] == "succeeded"
    desk.stop()
    if (copies := _copies_in(desk)) > 1:
        with _connected(desk) as db:
            _copy_tables(db, OF_PROPOSALS, _numbers(1, copies), copies)
            _analyse(db)


def _copies_in(desk: Desk) -> int:
    return int(desk.sql("SELECT max(id) FROM triage_case")) // GAP + 1


def _grow(desk: Desk, open_cases: int) -> None:
    """The copied entries have no seals, so its trail will not verify."""
    have, copies = _copies_in(desk), open_cases // SEED
    with _connected(desk) as db:
        numbers = _numbers(have, copies)
        _copy_tables(db, COPIES, numbers, copies)
        _copy(db, "triage_request", {"case_id": ID}, numbers, f"case_id < {GAP}")
        _copy_tables(db, OF_REQUESTS, numbers, copies)
        seeds = f"key IN (SELECT key FROM triage_case WHERE id < {GAP})"
        _copy(db, "triage_tally", {"key": KEY}, numbers, seeds)
        for table, column in ("figure", "cases"), ("closings", "cases"), ("intake", "alerts"):
            db.execute(f"UPDATE triage_{table} SET {column} = {column} * {copies} / {have}")
        _analyse(db)
    desk.run("shell", "--no-imports", "-c", INDEX)


def _copy_tables(db: Any, tables: dict[str, dict[str, str]], numbers: str, copies: int) -> None:
    for table, changes in tables.items():
        with _without_indexes(db, table):
            _copy(db, table, changes, numbers, f"id < {GAP}")
        if isinstance(db, psycopg.Connection):
            db.execute(f"SELECT setval('{table}_id_seq', {copies * GAP})")


def _analyse(db: Any) -> None:
    """As the desk, or autovacuum, would have done by now."""
    if isinstance(db, psycopg.Connection):
        db.execute("VACUUM ANALYZE")
    else:
        db.execute("PRAGMA analysis_limit=300000")
        db.execute("ANALYZE")


def fill_alerta(server: Server, open_cases: int) -> None:
    # Its search reads `text`.
    seeds = islice(traffic.distinct(), 1_000)
    bodies = (traffic.for_alerta(each) | {"text": each.title} for each in seeds)
    send(server.port, [request("/alert", alerta.AUTHORIZATION, body) for body in bodies])
    fresh = "gen_random_uuid()::text"
    changes = {"id": fresh, "last_receive_id": fresh, "resource": HOSTS}
    with _connected(server) as db:
        with _without_indexes(db, "alerts"):
            _copy(db, "alerts", changes, _numbers(1, open_cases // 1_000), "true")
        db.execute("VACUUM ANALYZE")


@contextmanager
def _connected(server: Server) -> Iterator[Any]:
    db: Any
    if server.database.startswith("postgres"):
        db = psycopg.connect(server.database, autocommit=True)
        db.execute("SET maintenance_work_mem = '1GB'; SET synchronous_commit = off")
    else:
        db = sqlite3.connect(server.database, isolation_level=None)
        db.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=0; PRAGMA cache_size=-999000")
    with closing(db):
        yield db
    # Or the first commits would wait for gigabytes of copies to reach the disk.
    os.sync()


def _numbers(first: int, end: int) -> str:
    return f"(SELECT column1 AS k FROM (VALUES {', '.join(f'({k})' for k in range(first, end))}) v)"


def _copy(db: Any, table: str, changes: Mapping[str, str], numbers: str, seeds: str) -> None:
    names = [column[0] for column in db.execute(f"SELECT * FROM {table} LIMIT 0").description]
    values = [changes.get(name, "{}").format(f'"{name}"') for name in names]
    if isinstance(db, psycopg.Connection) and "entities" in changes:
        values[names.index("entities")] = changes["entities"].format("entities::text") + "::jsonb"
    if isinstance(db, psycopg.Connection):
        values = ["gen_random_uuid()" if value == UUID else value for value in values]
    db.execute(f"CREATE TEMP TABLE seeds AS SELECT * FROM {table} WHERE {seeds}")
    db.execute(f"INSERT INTO {table} SELECT {', '.join(values)} FROM {numbers} n CROSS JOIN seeds")
    db.execute("DROP TABLE seeds")


@contextmanager
def _without_indexes(db: Any, table: str) -> Iterator[None]:
    """Building an index in one go is several times quicker than keeping it up."""
    listing = (
        "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = '{}' "
        "AND indexname NOT IN (SELECT conname FROM pg_constraint)"
        if isinstance(db, psycopg.Connection)
        else "SELECT name, sql FROM sqlite_master WHERE tbl_name = '{}' AND type = 'index' "
        "AND sql IS NOT NULL"
    )
    indexes = db.execute(listing.format(table)).fetchall()
    for name, _ in indexes:
        db.execute(f"DROP INDEX {name}")
    yield
    for _, definition in indexes:
        db.execute(definition)
