"""Lives through a week on a simulated clock. All of it goes through the production code."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random
from string import Template

from ruamel.yaml import YAML

from accounts.assurance import Assurance
from accounts.models import User
from accounts.services import set_administrator
from agents import pipeline
from agents.runbooks import upkeep
from approvals import deadlines, decisions, execution, proposals
from approvals.models import Choice, Proposal
from common import clock
from console.notify import news
from triage import audits, autonomy, verdicts
from triage.intake import bodies
from triage.models import Case, Queue, Source, Standing
from triage.vocabulary import Verdict
from watchdesk.config.applying import apply
from watchdesk.config.schema import Config
from watchdesk.demo import staff, traffic
from watchdesk.demo.traffic import Deed, Sent, prometheus, siem

WEEK = timedelta(days=7)
STEP = timedelta(hours=1)
# The generated people leave the last stretch to the visitor.
ANALYSTS_LEAVE = timedelta(hours=9)
AUDITORS_LEAVE = timedelta(hours=36)
# But for these, they catch up at the end: the bound on misses counts each unanswered one as real.
AUDITS_LEFT = 3
# It wears a title that the desk has learned to close.
DISGUISED = "240 wrong passwords for 31 accounts from one address abroad, and then a right one."


def live(sandbox_url: str) -> None:
    end, random = clock.now(), Random(7)
    with clock.simulated(end - WEEK) as simulation:
        text = Template(Path(__file__).with_name("desk.yaml").read_text())
        review, here = (end + timedelta(days=90)).date(), Path(__file__).parent
        filled = text.substitute(SANDBOX=sandbox_url, REVIEW=review, HERE=here)
        apply(Config.model_validate(YAML(typ="safe", pure=True).load(filled)))
        set_administrator(_user("ada"), True, actor=None)
        sources = {source.name: source for source in Source.objects.all()}
        sent = [*traffic.everyday(random, end - WEEK, end), *_incidents(end)]
        shifts = [
            (at, partial(_work_a_shift, random, audit=at < end - AUDITORS_LEAVE))
            for at in (end - WEEK + STEP * n for n in range((WEEK - ANALYSTS_LEAVE) // STEP))
        ]
        deeds: list[Deed] = [
            *_deliveries(sent, sources),
            *shifts,
            *_responses(end),
            *_learning(end, sources["siem"]),
            *staff.deeds(random, end - WEEK, end),
            (end, partial(_catch_up, random)),
        ]
        for at, deed in sorted(deeds, key=lambda each: each[0]):
            simulation.now = at
            deed()
    upkeep.catch_up()


def _deliveries(sent: list[Sent], sources: dict[str, Source]) -> Iterator[Deed]:
    """As a log shipper would: what one source sent within a few minutes goes in one body."""
    batches: dict[tuple[str, int], list[Sent]] = {}
    for each in sorted(sent, key=lambda each: each.at):
        batches.setdefault((each.source, int(each.at.timestamp()) // 900), []).append(each)
    for (name, _), batch in batches.items():
        body = json.dumps([each.body for each in batch]).encode()
        yield batch[-1].at, partial(_deliver, sources[name], body)


def _deliver(source: Source, body: bytes) -> None:
    bodies.receive(source, body)
    pipeline.drain()


def _work_a_shift(random: Random, *, audit: bool) -> None:
    deadlines.sweep()
    waiting = Case.objects.filter(
        closed_at=None, claimed_by=None, source__isnull=False, started_at__lt=clock.now() - STEP
    )
    for case in list(waiting):
        _answer(random, case, _user(random.choice(["ana", "ben"])))
    if audit:
        _audit(random)
    pipeline.judge_expired()
    pipeline.drain()


def _catch_up(random: Random) -> None:
    latest = audits.waiting_for(_user("sam")).reverse()[:AUDITS_LEFT]
    _audit(random, leave=[each.pk for each in latest])
    pipeline.drain()


def _audit(random: Random, leave: Sequence[int] = ()) -> None:
    for auditor in map(_user, ["sam", "sue"]):
        for case in [each.case for each in audits.waiting_for(auditor).exclude(pk__in=leave)]:
            if case.alerts.filter(description=DISGUISED).exists():
                note = "This is password spraying, not a typing slip."
                verdicts.give_verdict(case.pk, actor=auditor, verdict=Verdict.REAL, note=note)
                verdicts.resolve(case.pk, actor=auditor, note="Address blocked; password changed.")
            else:
                _answer(random, case, auditor)


def _answer(random: Random, case: Case, actor: User) -> None:
    if kind := traffic.kind_of(case.title):
        note = kind.note if random.random() < 0.5 else ""
        verdicts.give_verdict(case.pk, actor=actor, verdict=Verdict(kind.verdict), note=note)
        if kind.verdict == Verdict.REAL:
            verdicts.resolve(case.pk, actor=actor)


def _learning(end: datetime, source: Source) -> Iterator[Deed]:
    """Learned closing is switched on, and an attack hides behind it until an audit draws it."""

    def switch_on() -> None:
        autonomy.switch(source.queue, autonomy.Switch.LEARNED_CLOSING, True, actor=_user("sam"))

    def attack(*, drawn_for_sure: bool) -> None:
        if Standing.objects.filter(missed__isnull=False).exists():
            return
        queue = Queue.objects.filter(pk=source.queue_id)
        queue.update(audit_rate=1 if drawn_for_sure else source.queue.audit_rate)
        words = ("Repeated failed sign-ins", "medium", "vpn-gateway", DISGUISED)
        _deliver(source, json.dumps(siem(clock.now(), *words, user="l.moreau").body).encode())
        queue.update(audit_rate=source.queue.audit_rate)

    yield end - timedelta(days=5), switch_on
    # The demo must have its caught miss, so after a few hours chance gets some help.
    for hour in range(30):
        yield end - timedelta(hours=92 - hour), partial(attack, drawn_for_sure=hour >= 3)


def _incidents(end: datetime) -> Iterator[Sent]:
    # fmt: off
    yield siem(end - timedelta(days=4, hours=3), "Access key found in a public repository", "high",
               "build-1", "A pushed commit holds a live cloud key.", user="t.okafor")
    yield siem(end - timedelta(days=2, hours=6), "Disk encryption switched off", "high",
               "laptop-207", "The laptop reports its system disk as unencrypted.", user="p.nair")
    for minutes, title, severity, description in [
        (96, "Office document started PowerShell", "high",
         "invoice_0412.docm ran an encoded command that fetched a second file."),
        (88, "Credential store read by an unknown program", "high",
         "updater.exe, unsigned, opened the browser's saved passwords."),
        (81, "Regular connections to a newly registered domain", "medium",
         "One request every 60 s to a domain that is two days old."),
    ]:
        yield siem(end - timedelta(minutes=minutes), title, severity, "laptop-114", description,
                   user="m.keller")
    for second in range(0, 240, 20):
        yield siem(end - timedelta(minutes=24, seconds=-second),
                   "Database sign-in from an unusual machine", "critical", "payments-db",
                   "The account m.keller signed in from laptop-114, which has never reached this "
                   "database, and listed its tables.", user="m.keller", ip="10.0.4.114")
    yield siem(end - timedelta(minutes=55), "Port scan: 412 ports probed", "low", "payments-db",
               "Many ports tried within a minute.", ip="10.0.9.5")
    yield prometheus(end - timedelta(minutes=130), "DiskAlmostFull", "error", "files",
                     "/srv is 94% full, and grows by 1% an hour.")
    for minutes in 170, 120, 70:
        began = end - timedelta(minutes=minutes)
        words = ("TunnelDown", "error", "vpn-gateway", "The tunnel to the warehouse is down.")
        yield prometheus(began, *words)
        yield prometheus(began + timedelta(minutes=14), *words, began=began)
    # fmt: on


def _responses(end: datetime) -> Iterator[Deed]:
    def ago(**span: int) -> datetime:
        return end - timedelta(**span)

    # fmt: off
    key, disk, macro = "Access key found", "Disk encryption", "Office document"
    yield ago(days=4, minutes=160), partial(
        _escalate, key, "ben", "The key was public for 20 minutes.", "revoke-keys", user="t.okafor")
    yield ago(days=4, minutes=150), partial(_decide, "sue", Choice.APPROVE, "")
    yield ago(days=4, minutes=100), partial(_resolve, key, "ben", "New keys issued; none was used.")
    yield ago(days=3), lambda: proposals.propose(
        actor=_user("deploy-bot"), action="delete-snapshots", reason="Weekly clean-up.",
        arguments={"host": "build-2", "days": 14})
    yield ago(days=2, minutes=330), partial(
        _escalate, disk, "ana", "It may have been stolen.", "wipe-laptop", host="laptop-207")
    yield ago(days=2, minutes=310), partial(
        _decide, "sam", Choice.REJECT, "It is at the IT desk, being reinstalled. Do not wipe it.")
    yield ago(days=2, minutes=300), partial(_resolve, disk, "ana", "IT has encrypted it again.")
    yield ago(minutes=45), partial(
        _escalate, macro, "ben", "The macro ran, and saved passwords were read. The owner's files "
        "were backed up last night.", "wipe-laptop", host="laptop-114")
    yield ago(minutes=30), partial(_decide, "sue", Choice.APPROVE, "The backup is complete.")
    # fmt: on


def _escalate(title: str, name: str, reason: str, action: str, **arguments: str) -> None:
    case, actor = Case.objects.get(title__startswith=title), _user(name)
    verdicts.give_verdict(case.pk, actor=actor, verdict=Verdict.REAL)
    proposals.propose(
        actor=actor, action=action, arguments=arguments, reason=reason, case_id=case.pk
    )


def _decide(name: str, choice: Choice, reason: str) -> None:
    proposal = Proposal.objects.latest("pk")
    decisions.decide(
        proposal,
        actor=_user(name),
        choice=choice,
        digest=proposal.digest,
        reason=reason,
        assurance=Assurance(),
    )
    execution.execute_next()
    news.spread()


def _resolve(title: str, name: str, note: str) -> None:
    verdicts.resolve(Case.objects.get(title__startswith=title).pk, actor=_user(name), note=note)


def _user(name: str) -> User:
    return User.objects.get(username=name)
