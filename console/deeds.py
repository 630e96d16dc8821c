"""Does to a case what the pressed button says."""

from datetime import timedelta
from typing import NamedTuple

from django.http import QueryDict

from accounts.models import User
from common.errors import Invalid
from common.text import count, spell_duration
from console.pages import number
from triage import claims, comments, requests, reshaping, verdicts
from triage.models import Case
from triage.vocabulary import Verdict


class Done(NamedTuple):
    case: Case
    said: str


def perform(id: int, actor: User, form: QueryDict) -> Done:
    do, note, version = form.get("do", ""), form.get("note", ""), number(form.get("version"))
    if do in Verdict.values:
        verdict = Verdict(do)
        case = verdicts.give_verdict(id, actor=actor, verdict=verdict, note=note, version=version)
        stays = " It is yours until it is resolved." if verdict == Verdict.REAL else ""
        return Done(case, f"{case} marked {do}.{stays}")
    if minutes := form.get("snooze"):
        span = timedelta(minutes=min(number(minutes) or 0, 10**6))
        case = claims.snooze(id, actor=actor, span=span, note=note, version=version)
        return Done(case, f"{case} snoozed for {spell_duration(span)}." if span else "Woken.")
    if queue := form.get("send-to") or (do == "send" and form.get("queue")):
        case = requests.send_to(id, actor=actor, queue=queue, note=note, version=version)
        return Done(case, f"{case} sent to {case.queue}.")
    if queue := form.get("move-to"):
        case = reshaping.move(id, actor=actor, queue=queue, note=note, version=version)
        return Done(case, f"{case} moved to {case.queue}.")
    if name := form.get("assign-to"):
        case = claims.assign(id, actor=actor, to=name, note=note, version=version)
        return Done(case, f"{case} assigned to {case.claimed_by}.")
    match do:
        case "undo":
            return Done(verdicts.undo(id, actor=actor), "Undone. It teaches nothing now.")
        case "resolve":
            case = verdicts.resolve(id, actor=actor, note=note, version=version)
            return Done(case, f"{case} resolved.")
        case "reopen":
            return Done(verdicts.reopen(id, actor=actor, note=note), "Reopened.")
        case "claim" | "take-over":
            return Done(claims.claim(id, actor=actor, take_over=do == "take-over"), "Claimed.")
        case "release":
            return Done(claims.release(id, actor=actor), "Released.")
        case "comment":
            return Done(comments.comment(id, actor=actor, text=note), "Comment added.")
        case "merge":
            case, left_out = reshaping.merge(id, shown_in(form), actor=actor)
            changed = f" Left out, as they have changed: {left_out}." if left_out else ""
            return Done(case, f"{case} now leads {count(case.member_count, 'other')}.{changed}")
        case "split-off":
            case = reshaping.split_off(id, actor=actor)
            return Done(case, f"{case} stands alone again.")
        case "split":
            case = reshaping.split(id, form.getlist("series"), actor=actor)
            return Done(case, f"{case} has the alerts that you chose.")
        case "ask" | "tell":
            text = form.get("message", "")
            case = requests.write_to_requester(id, actor=actor, text=text, is_question=do == "ask")
            return Done(case, "The requester has your message.")
    raise Invalid("Choose a queue." if do == "send" else "Choose what to do with the case.")


def shown_in(form: QueryDict) -> dict[int, int | None]:
    """The cases that a form lists as ID:VERSION."""
    pairs = (each.partition(":") for each in form.getlist("case"))
    return {pk: number(version) for id, _, version in pairs if (pk := number(id))}
