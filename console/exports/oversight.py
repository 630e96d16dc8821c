"""The tables of an auditor's pack."""

import json
from collections.abc import Iterator, Sequence

from django.db.models import Q

from approvals.models import Choice, Proposal
from common.text import canonical
from console.exports import rows
from console.exports.asking import Period
from console.exports.tables import Row, Table, in_batches
from trail.events import Event
from trail.models import Entry
from triage import misses
from triage.models import Queue, Rule

EXECUTION_COLUMNS = """proposal queue case action effect arguments reversible undoes proposer reason
proposed_at ran_at state result quorum signers signatures ran_unasked policy digest digest_holds
""".split()
MISS_COLUMNS = """queue last_day days closer closed audited waiting found estimate at_least at_most
caught""".split()
GAINS = [Event.RIGHT_GIVEN, Event.ADMIN_MADE]
LOSSES = [Event.RIGHT_TAKEN, Event.ADMIN_UNMADE]
RULE_EVENTS = [
    Event.RULE_SAVED,
    Event.RULE_RETIRED,
    Event.SWITCHED,
    Event.SUSPENDED,
    Event.RESUMED,
    Event.LOOSENED,
]
CONFIG_EVENTS = [Event.CONFIG_ADDED, Event.CONFIG_CHANGED, Event.CONFIG_REMOVED]


def executions(queues: Sequence[Queue], period: Period) -> Table:
    ran = period.within(
        Proposal.objects.filter(queue__in=queues, attempts__gt=0), "first_attempt_at"
    )
    joined = ran.select_related("action", "queue", "proposer").prefetch_related("decisions__user")
    return Table(EXECUTION_COLUMNS, in_batches(joined, lambda batch: list(map(_execution, batch))))


def rights(queues: Sequence[Queue], period: Period) -> Table:
    """Each spell for which someone held a right, if any of it lies in the period."""
    start, end = period.start, period.end

    def batches() -> Iterator[list[Row]]:
        yield [
            spell
            for spell in _spells(queues)
            if not (end and spell["from"] > end)
            and not (start and spell["until"] and spell["until"] < start)
        ]

    return Table(
        ["person", "right", "from", "until", "given_in_entry", "taken_in_entry"], batches()
    )


def rule_changes(queues: Sequence[Queue], period: Period) -> Table:
    names = Rule.objects.filter(queue__in=queues).values_list("name", flat=True)
    # An entry about the config has no queue, so those of these queues' rules are found by name.
    declared = Q(
        event__in=CONFIG_EVENTS, data__in=[canonical({"kind": "rule", "name": n}) for n in names]
    )
    made_here = Q(event__in=RULE_EVENTS, queue_id__in=[queue.pk for queue in queues])
    return rows.of_entries(period.within(Entry.objects.filter(declared | made_here), "at"))


def miss_bounds(queues: Sequence[Queue]) -> Table:
    return Table(MISS_COLUMNS, map(_bounds, queues))


def _execution(proposal: Proposal) -> Row:
    signed = [
        each
        for each in proposal.decisions.all()
        if each.digest == proposal.digest and each.choice == Choice.APPROVE
    ]
    return {
        "proposal": proposal.pk,
        "queue": proposal.queue.name,
        "case": proposal.case_id,
        "action": proposal.action.name,
        "effect": proposal.effect,
        "arguments": proposal.arguments,
        "reversible": proposal.is_reversible,
        "undoes": proposal.undoes_id,
        "proposer": proposal.proposer.username,
        "reason": proposal.reason,
        "proposed_at": proposal.proposed_at,
        "ran_at": proposal.first_attempt_at,
        "state": proposal.state,
        "result": proposal.result,
        "quorum": proposal.policy.quorum,
        "signers": [each.user.username for each in signed],
        "signatures": [
            {
                "by": each.user.username,
                "at": each.at,
                "through": each.channel,
                "reason": each.reason,
            }
            for each in signed
        ],
        "ran_unasked": proposal.ran_unasked,
        "policy": json.loads(proposal.policy_json),
        "digest": proposal.digest,
        "digest_holds": None
        if proposal.is_erased
        else proposal.compute_digest() == proposal.digest,
    }


def _spells(queues: Sequence[Queue]) -> list[Row]:
    # Administrators and the desk's auditors belong to no queue, and hold their rights in all.
    ours = Q(queue_id=None) | Q(queue_id__in=[queue.pk for queue in queues])
    spells: list[Row] = []
    held: dict[tuple[str, str], Row] = {}
    for entry in Entry.objects.filter(ours, event__in=GAINS + LOSSES).order_by("pk"):
        data = json.loads(entry.data)
        right = data.get("right", "administrator")
        for person in (data.get("people") or data["name"]).split(", "):
            if entry.event in GAINS:
                spell = {"person": person, "right": right, "from": entry.at, "until": None}
                held[person, right] = spell | {"given_in_entry": entry.pk, "taken_in_entry": None}
                spells.append(held[person, right])
            else:
                held.pop((person, right), {}).update(until=entry.at, taken_in_entry=entry.pk)
    return sorted(spells, key=lambda spell: (spell["person"], spell["right"]))


def _bounds(queue: Queue) -> list[Row]:
    report = misses.Report(queue)
    lately = {"all": report.whole} | report.by_closer
    parts = [(report.today, misses.PERIOD_DAYS, closer, each) for closer, each in lately.items()]
    parts += [(last_day, 7, "all", week) for last_day, week in report.weeks]
    return [
        {
            "queue": queue.name,
            "last_day": last_day.isoformat(),
            "days": days,
            "closer": closer,
            "closed": each.closed,
            "audited": each.answered,
            "waiting": each.waiting,
            "found": each.found,
            "estimate": each.estimate,
            "at_least": each.interval[0],
            "at_most": each.interval[1],
            "caught": each.caught,
        }
        for last_day, days, closer, each in parts
    ]
