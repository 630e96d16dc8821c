from collections import Counter
from datetime import timedelta
from typing import Any

from django.core.management import CommandParser
from django.db.models import Q

from approvals.models import Proposal
from common import clock
from common.errors import Invalid, NotFound
from common.text import written
from triage import search
from triage.models import Case
from watchdesk.erasure import cases, people, retention
from watchdesk.management.base import DeskCommand

LISTED = 20


def days(text: str) -> timedelta:
    number = int(text.removesuffix("d"))
    if not 0 < number < 100_000:
        raise ValueError(text)
    return timedelta(days=number)


SHORTEST_TEXT = 3


class Command(DeskCommand):
    help = "Erase personal data for good, on record. Without --yes, only say what would go."

    def add_arguments(self, parser: CommandParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("--older-than", type=days, metavar="DAYS", help="all that was over then")
        which.add_argument("--matching", metavar="WORDS", help="the cases that search finds")
        which.add_argument("--case", type=int, metavar="ID", help="with those merged into it")
        which.add_argument("--proposal", type=int, metavar="ID", help="one that has no case")
        which.add_argument("--user", metavar="NAME", help="a removed account, and its requests")
        parser.add_argument("--reason", default="", help="for the trail, so name nobody in it")
        parser.add_argument("--yes", action="store_true", help="do it")

    def handle(self, *args: Any, yes: bool, reason: str, **options: Any) -> None:
        why = written(reason, "--reason", required=yes)
        if span := options["older_than"]:
            before = clock.now() - span
            counts = retention.erase(before, why) if yes else retention.count(before)
        elif options["proposal"] is not None:
            loose = retention.proposals(Proposal.objects.filter(pk=options["proposal"]))
            if not loose.rows.exists():
                raise NotFound("No such proposal is settled, unerased and without a case.")
            counts = Counter(proposals=retention.erase_loose(loose, why) if yes else 1)
        else:
            counts = self.by_case(why if yes else None, **options)
        listed = ", ".join(f"{name} ({number:,})" for name, number in counts.items() if number)
        self.stdout.write(f"{'Erased' if yes else 'Would erase'}: {listed or 'nothing'}.")
        if listed and not yes:
            self.say("Add --yes and --reason to do it. It cannot be undone.")

    def by_case(
        self, why: str | None, *, user: str | None, case: int | None, matching: str | None, **_: Any
    ) -> Counter[str]:
        counts = Counter[str]()
        if user is not None:
            person = people.removed(user)
            found, counts["accounts"] = Case.objects.filter(request__requester=person), 1
            if why:
                people.erase(person, why)
        elif case is not None:
            if not (found := Case.objects.filter(Q(pk=case) | Q(lead=case))).exists():
                raise NotFound(f"There is no case {case}.")
        elif matching and all(len(word) >= SHORTEST_TEXT for word in matching.split() or [""]):
            found = search.matching(Case.objects.all(), matching)
        else:
            raise Invalid("--matching takes words of three characters or more.")
        ready = cases.erasable(found)
        if busy := cases.unerased(found).exclude(pk__in=ready).count():
            self.say(
                f"Left alone, as they are open or something about them is under way: {busy:,}."
            )
        if why:
            counts["cases"] = cases.erase(found, ready.values_list("pk", flat=True), why)
        else:
            counts["cases"] = ready.count()
            for pk, title in ready.order_by("pk").values_list("pk", "title")[:LISTED]:
                self.stdout.write(f"{pk}\t{title}")
        return counts
