import sys

import pytest

from approvals import deadlines, execution, executors
from approvals.models import Proposal
from tests.helpers import at_once
from tests.live.desk import free_port

pytestmark = pytest.mark.promise(6)


def approved(desk, url, *, case=None, arguments=None, **options):
    open_schema = {"properties": {"host": {}}, "additionalProperties": True}
    desk.change_action(http={"url": url, **options}, arguments=open_schema)
    proposal = desk.propose(case=case, arguments=arguments or {"host": "pc-7"}).json()
    desk.decide(proposal, "sam")
    desk.decide(proposal, "sue")
    return proposal


def run(desk, proposal):
    while execution.execute_next():
        pass
    return desk.proposal(proposal)


def test_what_was_approved_runs_once_and_its_result_is_on_the_case(desk, target):
    case = desk.alert()
    arguments = {"host": 'pc-7"\r\nX: y', "size": 1e20, "nul": "\x00"}
    proposal = approved(desk, target.url, case=case.pk, arguments=arguments)

    assert run(desk, proposal)["state"] == run(desk, proposal)["state"] == "succeeded"

    (call,) = target.calls
    assert (call["body"]["action"], call["body"]["arguments"]) == ("wipe-laptop", arguments)
    assert call["body"]["approvers"] == ["sam", "sue"]
    assert call["headers"]["Idempotency-Key"] == str(Proposal.objects.get().key)
    assert "HTTP 200 wiped" in desk.browser("ana").get(f"/cases/{case.pk}/").text


def test_workers_that_race_make_one_call_each_proposal(committed_desk, target):
    proposals = [approved(committed_desk, target.url) for _ in range(8)]
    committed_desk.token("sam")

    at_once(*[lambda: run(committed_desk, proposals[0])] * 4)

    assert sorted(call["body"]["proposal"] for call in target.calls) == [p["id"] for p in proposals]


@pytest.mark.promise(5)
def test_nothing_runs_that_is_pending_rejected_or_withdrawn(desk, target):
    withdrawn = approved(desk, target.url)
    desk.call("ana", f"/proposals/{withdrawn['id']}/withdraw", {})
    pending, rejected = desk.propose().json(), desk.propose().json()
    desk.decide(pending, "sam")
    desk.decide(rejected, "sam", "reject")

    assert not execution.execute_next()
    assert target.calls == []


@pytest.mark.parametrize("change", [{"arguments_json": '{"host":"ceo"}'}, {"effect": "Nothing"}])
def test_a_proposal_altered_after_its_approval_does_not_run(desk, target, change):
    proposal = approved(desk, target.url)
    Proposal.objects.update(**change)

    assert (run(desk, proposal)["state"], target.calls) == ("failed", [])


@pytest.mark.promise(5)
def test_a_state_of_approved_is_not_enough_without_the_decisions(desk, target):
    desk.change_action(http={"url": target.url})
    proposal = desk.propose().json()
    Proposal.objects.update(state="approved", run_at=desk.time.now)

    assert (run(desk, proposal)["state"], target.calls) == ("failed", [])


@pytest.mark.parametrize(
    ("status", "state"),
    [(204, "succeeded"), (307, "failed"), (422, "failed")]
    + [(status, "unknown") for status in (303, 500, 503, 504)],
)
def test_the_reply_decides_the_outcome_and_nothing_is_sent_again(desk, target, status, state):
    target.status, target.reply = status, b"\x00\xff" * 50_000

    assert run(desk, approved(desk, target.url))["state"] == state
    assert len(target.calls) == 1


def test_a_target_that_cannot_be_reached_is_a_plain_failure(desk):
    outcome = run(desk, approved(desk, f"http://127.0.0.1:{free_port()}/"))

    assert (outcome["state"], outcome["result"][:16]) == ("failed", "Nothing was sent")


def test_a_time_out_is_unknown_until_a_person_settles_it(desk, target):
    target.hangs = True
    proposal = approved(desk, target.url, timeout="1s")
    assert run(desk, proposal)["state"] == "unknown"
    path, form = f"/approvals/{proposal['id']}/act/", {"do": "succeeded", "reason": "It is blank"}

    replies = [desk.browser(name).post(path, form).status_code for name in ("ana", "sam", "sue")]

    assert replies == [403, 302, 409]
    assert desk.proposal(proposal)["result"] == "Checked by sam: It is blank"
    assert len(target.calls) == 1


def test_a_crash_during_the_call_ends_unknown_and_is_never_retried(desk, target, monkeypatch):
    monkeypatch.setenv("WIPE_TOKEN", "s3cret")
    proposal = approved(desk, target.url, token_env="WIPE_TOKEN")
    with monkeypatch.context() as patch:
        patch.setattr(executors, "replace", lambda *_, **__: sys.exit(9))
        with pytest.raises(SystemExit):
            execution.execute_next()

    desk.wait(seconds=60)
    deadlines.sweep()

    assert (run(desk, proposal)["state"], len(target.calls)) == ("unknown", 1)


def test_the_credential_is_sent_and_never_kept(desk, target, monkeypatch):
    assert "WIPE_TOKEN" in run(desk, approved(desk, target.url, token_env="WIPE_TOKEN"))["result"]
    monkeypatch.setenv("WIPE_TOKEN", "s3/cret")
    target.reply = rb"hello s3/cret s3\/cret s3%2Fcret"

    outcome = run(desk, approved(desk, target.url, token_env="WIPE_TOKEN"))

    assert [call["headers"]["Authorization"] for call in target.calls] == ["Bearer s3/cret"]
    assert outcome["result"] == "HTTP 200 hello [token] [token] [token]"


def test_a_worker_that_stalled_past_its_lease_does_not_run_it_again(desk, target, monkeypatch):
    desk.change_action(http={"url": target.url}, approval={"quorum": 2, "run_within": "40s"})
    desk.approved()
    stalled = Proposal.objects.get()
    monkeypatch.setattr(execution, "_call", lambda _: None)
    execution.execute_next()

    desk.wait(seconds=45)

    assert not execution._begin(stalled)
