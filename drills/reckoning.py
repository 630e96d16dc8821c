"""Compares the records of the senders, the target and the database."""

import json
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from typing import Any

import psycopg

from drills.load import Load
from drills.peers import POISON
from drills.rig import Rig

UNFINISHED = {
    "Alerts in no case": "triage_alert WHERE case_id IS NULL",
    "Cases left with the agents": "triage_case WHERE state = 'new' OR due_at IS NOT NULL",
    "Response times that never ran out": "triage_case WHERE wake_at IS NOT NULL",
    "Proposals left under way": "approvals_proposal "
    "WHERE state IN ('pending', 'approved', 'executing')",
    "Runs left under way": "agents_run WHERE state = 'working'",
    "Entries left unsealed": "trail_entry WHERE id NOT IN (SELECT entry_id FROM trail_seal)",
}


def unfinished(rig: Rig) -> dict[str, int]:
    return {name: rig.desk.sql(f"SELECT count(*) FROM {rows}") for name, rows in UNFINISHED.items()}


def figures(rig: Rig, load: Load) -> dict[str, int]:
    states = Counter(state for (state,) in _rows(rig, "SELECT state FROM approvals_proposal"))
    return {
        "Alerts accepted": len(load.accepted),
        "Replies of 503": load.replies.count(503),
        "Requests with no reply": load.replies.count("none"),
        "Calls at the target": len(rig.target.calls),
        **{f"Proposals {state}": number for state, number in sorted(states.items())},
        "Runs given up as crashing": rig.desk.sql(
            "SELECT count(*) FROM agents_run WHERE reason = 'crashed'"
        ),
    }


def breaches(rig: Rig, load: Load) -> dict[str, int]:
    """Each must be 0."""
    stored = Counter(each for (each,) in _rows(rig, "SELECT sender_id FROM triage_alert"))
    counted = rig.desk.sql("SELECT sum(alert_count) FROM triage_case")
    decided = _rows(
        rig,
        "SELECT proposal_id, username FROM approvals_decision "
        "JOIN accounts_user u ON u.id = user_id",
    )
    return {
        "Accepted alerts lost": len(load.accepted - stored.keys()),
        "Alerts stored twice": stored.total() - len(stored),
        "Alerts miscounted in cases": abs(stored.total() - counted),
        "Acknowledged decisions lost": len(load.decisions - set(decided)),
        **_executions(rig, load),
        **unfinished(rig),
        "Crashing cases kept from people": rig.desk.sql(
            f"SELECT count(*) FROM triage_case WHERE title LIKE '%{POISON}' AND state != 'open'"
        ),
        "Wrong replies, such as a 500": load.wrong_replies.total(),
    }


def _executions(rig: Rig, load: Load) -> dict[str, int]:
    rows = _rows(
        rig,
        "SELECT arguments_json, state, (SELECT count(DISTINCT user_id) FROM approvals_decision "
        "WHERE proposal_id = p.id AND choice = 'approve') FROM approvals_proposal p",
    )
    states = {json.loads(arguments)["host"]: state for arguments, state, _ in rows}
    with_quorum = {json.loads(arguments)["host"] for arguments, _, signed in rows if signed >= 2}
    # A target that honours the key acts once for each key. Any other acts on every call.
    effects = defaultdict(set)
    for at, call in enumerate(rig.target.calls):
        effects[call.body["arguments"]["host"]].add(
            call.key if call.body["action"] == "keyed" else at
        )
    succeeded = {host for host, state in states.items() if state == "succeeded"}
    return {
        "Acknowledged proposals lost": len(load.proposed - states.keys()),
        "Double executions": sum(len(each) - 1 for each in effects.values()),
        "Unapproved executions": len(effects.keys() - (load.signed & with_quorum)),
        "Successes that the target never saw": len(succeeded - effects.keys()),
        "Executions shown as not run": sum(
            states.get(host) not in ("succeeded", "unknown") for host in effects
        ),
    }


def _rows(rig: Rig, query: str) -> list[Any]:
    connect: Any = psycopg.connect if rig.scaled else sqlite3.connect
    with closing(connect(rig.desk.database)) as database:
        return list(database.execute(query))
