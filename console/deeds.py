"""Does to a case what the pressed button says."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from django.http import QueryDict
from django.utils.safestring import SafeString
from django.utils.translation import gettext, ngettext

from accounts.models import User
from common.errors import Invalid
from common.text import spell_duration
from console.pages import number
from console.words import word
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
        if verdict == Verdict.REAL:
            return Done(
                case,
                gettext("Case {id} marked real. It is yours until it is resolved.").format(
                    id=case.pk
                ),
            )
        return Done(
            case, gettext("Case {id} marked {verdict}.").format(id=case.pk, verdict=word(verdict))
        )
    if minutes := form.get("snooze"):
        span = timedelta(minutes=min(number(minutes) or 0, 10**6))
        case = claims.snooze(id, actor=actor, span=span, note=note, version=version)
        return Done(
            case,
            gettext("Case {id} snoozed for {span}.").format(id=case.pk, span=spell_duration(span))
            if span
            else gettext("Woken."),
        )
    if queue := form.get("send-to") or (do == "send" and form.get("queue")):
        case = requests.send_to(id, actor=actor, queue=queue, note=note, version=version)
        return Done(
            case, gettext("Case {id} sent to {queue}.").format(id=case.pk, queue=case.queue)
        )
    if queue := form.get("move-to"):
        case = reshaping.move(id, actor=actor, queue=queue, note=note, version=version)
        return Done(
            case, gettext("Case {id} moved to {queue}.").format(id=case.pk, queue=case.queue)
        )
    if name := form.get("assign-to"):
        case = claims.assign(id, actor=actor, to=name, note=note, version=version)
        return Done(
            case,
            gettext("Case {id} assigned to {claimed_by}.").format(
                id=case.pk, claimed_by=case.claimed_by
            ),
        )
    match do:
        case "undo":
            return Done(verdicts.undo(id, actor=actor), gettext("Undone. It teaches nothing now."))
        case "resolve":
            case = verdicts.resolve(id, actor=actor, note=note, version=version)
            return Done(case, gettext("Case {id} resolved.").format(id=case.pk))
        case "reopen":
            return Done(verdicts.reopen(id, actor=actor, note=note), gettext("Reopened."))
        case "claim" | "take-over":
            return Done(
                claims.claim(id, actor=actor, take_over=do == "take-over"), gettext("Claimed.")
            )
        case "release":
            return Done(claims.release(id, actor=actor), gettext("Released."))
        case "comment":
            return Done(comments.comment(id, actor=actor, text=note), gettext("Comment added."))
        case "merge":
            case, left_out = reshaping.merge(id, shown_in(form), actor=actor)
            said = ngettext(
                "Case {id} now leads {number} other.",
                "Case {id} now leads {number} others.",
                case.member_count,
            ).format(id=case.pk, number=case.member_count)
            changed = gettext("Left out, as they have changed: {left_out}.").format(
                left_out=left_out
            )
            return Done(case, f"{said} {changed}" if left_out else said)
        case "split-off":
            case = reshaping.split_off(id, actor=actor)
            return Done(case, gettext("Case {id} stands alone again.").format(id=case.pk))
        case "split":
            case = reshaping.split(id, form.getlist("series"), actor=actor)
            return Done(
                case, gettext("Case {id} has the alerts that you chose.").format(id=case.pk)
            )
        case "ask" | "tell":
            text = form.get("message", "")
            case = requests.write_to_requester(id, actor=actor, text=text, is_question=do == "ask")
            return Done(case, gettext("The requester has your message."))
    raise Invalid(
        gettext("Choose a queue.") if do == "send" else gettext("Choose what to do with the case.")
    )


def as_shown(cases: Iterable[Case]) -> SafeString:
    """Fields for `shown_in` to read."""
    field = '<input type="hidden" name="case" value="{:d}:{:d}">'
    return SafeString("".join(field.format(case.pk, case.version) for case in cases))


def shown_in(form: QueryDict) -> dict[int, int | None]:
    """The cases that a form lists as ID:VERSION."""
    pairs = (each.partition(":") for each in form.getlist("case"))
    return {pk: number(version) for id, _, version in pairs if (pk := number(id))}
