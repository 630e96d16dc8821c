"""Proposing, deciding, editing, withdrawing, waiting and crashing, in any order."""

from collections import Counter, defaultdict
from contextlib import suppress

import pytest
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    invariant,
    rule,
    run_state_machine_as_test,
)

from approvals import deadlines, execution, executors
from approvals.models import Proposal, State
from approvals.outcomes import Outcome
from tests.helpers import CONFIG
from trail import proof

PEOPLE = ["sam", "sue", "tom", "max"]
OTHERS = ["ana", "robot"]
HOSTS = st.sampled_from(["a", "b", "c", "d"])
SETTLED = {"succeeded", "failed", "rejected", "expired", "withdrawn"}


class Killed(BaseException):
    pass


@pytest.mark.promise(5)
@pytest.mark.promise(6)
@pytest.mark.promise(7)
@pytest.mark.any_size
def test_the_promises_hold_in_any_order_of_events(desk, monkeypatch):
    desk.apply(
        users=[
            {"name": "tom", "groups": ["supervisors"]},
            {"name": "robot", "groups": ["supervisors"], "service": True},
        ]
    )
    desk.apply(actions=[CONFIG["actions"][0] | {"target_key": "{host}"}])
    for name in PEOPLE + OTHERS:
        desk.token(name)
    reached = Counter()

    class Machine(RuleBasedStateMachine):
        """It keeps its own record of what the API accepted, and judges each call against that."""

        ids = Bundle("ids")

        def __init__(self):
            super().__init__()
            self.savepoint = transaction.savepoint_create()
            self.digests, self.arguments = defaultdict(list), {}
            self.proposers, self.signed = defaultdict(set), defaultdict(set)
            self.stopped, self.calls, self.settled = set(), [], {}
            self.faults = []

        def teardown(self):
            proof.verify()
            transaction.savepoint_rollback(self.savepoint)

        def shown(self, reply, by):
            proposal = reply.json()
            self.digests[proposal["id"]].append(proposal["digest"])
            self.arguments[proposal["id"]] = proposal["arguments"]
            self.proposers[proposal["id"]].add(by)
            return proposal["id"]

        @rule(target=ids, by=st.sampled_from(["ana", "sam", "robot"]), host=HOSTS)
        def propose(self, by, host):
            reply = desk.propose(by=by, arguments={"host": host})
            assert reply.status_code in (201, 409)
            return self.shown(reply, by) if reply.status_code == 201 else 0

        @rule(target=ids, host=HOSTS, names=st.permutations(["sam", "sue"]))
        def propose_and_sign(self, host, names):
            id = self.propose("ana", host)
            self.approve(id, names, stale=False)
            return id

        @rule(
            id=ids,
            names=st.lists(st.sampled_from(PEOPLE * 2 + OTHERS), min_size=1, max_size=4),
            stale=st.booleans(),
        )
        def approve(self, id, names, stale):
            digest = (self.digests[id] or ["none"])[0 if stale else -1]
            for by in names:
                if desk.decide({"id": id, "digest": digest}, by).status_code == 201:
                    self.signed[digest].add(by)

        @rule(
            id=ids,
            by=st.sampled_from(PEOPLE + OTHERS),
            how=st.sampled_from(["decisions", "withdraw"]),
        )
        def reject_or_withdraw(self, id, by, how):
            body = {"decision": "reject", "reason": "No", "digest": (self.digests[id] or [""])[-1]}
            body = body if how == "decisions" else {"reason": "No"}
            if desk.call(by, f"/proposals/{id}/{how}", body).status_code < 300:
                self.stopped.add(id)

        @rule(id=ids, by=st.sampled_from(PEOPLE + OTHERS), host=HOSTS)
        def edit(self, id, by, host):
            body = {"arguments": {"host": host}, "digest": (self.digests[id] or [""])[-1]}
            if (reply := desk.call(by, f"/proposals/{id}/edit", body)).status_code == 200:
                self.shown(reply, by)

        @rule(minutes=st.sampled_from([-30, 2, 2, 40, 70, 300]), swept=st.booleans())
        def jump(self, minutes, swept):
            desk.wait(minutes=minutes)
            if swept:
                deadlines.sweep()

        @rule(crash=st.sampled_from([None, None, "before the call", "after the call"]))
        def work(self, crash):
            def call(proposal):
                if crash != "before the call":
                    self.called(proposal)
                if crash:
                    raise Killed
                return Outcome(State.SUCCEEDED, "")

            monkeypatch.setattr(executors, "run", call)
            with suppress(Killed):
                while execution.execute_next():
                    pass

        def called(self, proposal):
            id = proposal.pk
            signers = self.signed[self.digests[id][-1]] - self.proposers[id] - set(OTHERS)
            if (
                id in self.calls
                or id in self.stopped
                or len(signers) < 2
                or proposal.arguments != self.arguments[id]
            ):
                self.faults.append((id, signers))
            self.calls.append(id)

        @invariant()
        def promises_hold(self):
            assert self.faults == []
            for proposal in Proposal.objects.all():
                reached[proposal.state] += 1
                assert self.settled.get(proposal.pk, proposal.state) == proposal.state
                assert proposal.state != "succeeded" or proposal.pk in self.calls
                if proposal.state in SETTLED | {"unknown"}:
                    self.settled[proposal.pk] = proposal.state
                    assert desk.events(proposal_id=proposal.pk)[-1] in (
                        f"proposal.{proposal.state}",
                        "proposal.lapsed",
                    )
                else:
                    assert proposal.deadline

    run_state_machine_as_test(Machine, settings=settings(max_examples=120, stateful_step_count=30))

    assert set(reached) >= {"succeeded", "unknown", "rejected", "withdrawn", "expired"}
