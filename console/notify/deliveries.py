"""Sends what waits to go out: at least once, in order for each receiver, and storms as digests."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.humanize.templatetags.humanize import intcomma
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext, ngettext

from accounts.models import User
from common import clock
from common.errors import Conflict
from common.prepared import replanned
from common.text import shorten, storable
from common.wake import wake
from console import languages
from console.models import Channel, Delivery, Line, Page, Way
from trail import services as trail
from trail.events import Event
from triage import rights

logger = logging.getLogger(__name__)

# So many messages reach a person at once. Any more within the time wait, and go as one.
BURST, BURST_TIME = 3, timedelta(seconds=60)
DIGEST_LINES = 25
DIGEST_LIMIT = 5_000
# The last is repeated. It is short, so that news flows again soon after an outage ends.
RETRY_AFTER = [timedelta(seconds=seconds) for seconds in (5, 30, 120)]
DEAD_AFTER = timedelta(days=1)
# Longer than any one attempt can take.
LEASE = timedelta(seconds=100)


def add(way: Way, to: Channel | User, subject: str, body: str, *, page: Page | None = None) -> None:
    is_user = isinstance(to, User)
    line = f"{way}:{to.pk}"
    Delivery.objects.create(
        way=way,
        line=line,
        subject=subject,
        body=body,
        page=page,
        due_at=clock.now(),
        **{"user" if is_user else "channel": to},
    )
    long_ago = clock.now() - BURST_TIME
    Line.objects.get_or_create({"held_until": long_ago, "burst_began": long_ago}, name=line)
    wake("console.deliver")


def send_next() -> bool:
    """Make one attempt, and say whether there was any to make."""
    now = clock.now()
    if (line := next(iter(_next_line(now)), None)) is None:
        return False
    if Line.objects.filter(pk=line.pk, held_until=line.held_until).update(held_until=now + LEASE):
        wake("console.deliver")
        _send(line)
        line.save()
    return True


@replanned
def _next_line(now: datetime) -> QuerySet[Line]:
    due = Delivery.objects.filter(line=OuterRef("pk"), due_at__lte=now)
    return Line.objects.filter(Exists(due), held_until__lte=now).order_by("held_until")[:1]


def dead_letters(user: User) -> QuerySet[Delivery]:
    dead = Delivery.objects.filter(due_at=None).select_related("channel", "user")
    return (
        dead
        if user.is_superuser
        else dead.filter(Q(channel__queue__in=rights.supervised_by(user)) | Q(user=user))
    )


@transaction.atomic
def retry(delivery: Delivery, *, actor: User) -> None:
    if not Delivery.objects.filter(pk=delivery.pk, due_at=None).update(
        due_at=clock.now(), attempts=0
    ):
        raise Conflict("It is already being sent again.")
    trail.record(trail.draft(Event.DELIVERY_RETRIED, actor=actor, why=delivery.receiver))
    wake("console.deliver")


def _send(line: Line) -> None:
    """Leaves in `line` when it may next be used."""
    from console.notify import senders

    now = clock.now()
    waiting = Delivery.objects.filter(line=line.pk, due_at__isnull=False).order_by("pk")
    line.held_until, first = now, waiting.first()
    if first is None:
        return
    is_words = first.way in (Way.EMAIL, Way.APPRISE) and first.page_id is None
    batch = list(waiting.filter(page=None)[:DIGEST_LIMIT]) if is_words else [first]
    rows = Delivery.objects.filter(pk__in=[each.pk for each in batch])
    try:
        senders.send(first, *_words(batch))
    except Exception as error:
        cause = shorten(storable(senders.cause_of(error)), 500)
        logger.warning("A notification to %s failed: %s", first.receiver, cause)
        rows.update(attempts=F("attempts") + 1, cause=cause)
        # What the receiver will never take must not hold up what comes after it.
        hopeless = (
            rows
            if isinstance(error, senders.NeverTaken)
            else rows.filter(due_at__lte=now - DEAD_AFTER)
        )
        if not hopeless.update(due_at=None):
            # The whole line waits, so that nothing overtakes it. A page never waits long.
            longest = 1 if first.page_id else len(RETRY_AFTER) - 1
            line.held_until = clock.now() + RETRY_AFTER[min(first.attempts, longest)]
        return
    rows.delete()
    if is_words:
        if now - line.burst_began >= BURST_TIME:
            # A storm that goes on stays a digest.
            line.burst_began, line.sent_in_burst = now, BURST - 1 if len(batch) > BURST else 0
        line.sent_in_burst += 1
        if line.sent_in_burst >= BURST:
            line.held_until = line.burst_began + BURST_TIME


def _words(batch: list[Delivery]) -> tuple[str, str]:
    if len(batch) == 1:
        return batch[0].subject, batch[0].body
    parts = [f"{each.subject}\n{each.body}" for each in batch[:DIGEST_LINES]]
    with languages.of(batch[0].user):
        if len(batch) > DIGEST_LINES:
            rest, link = (
                intcomma(len(batch) - DIGEST_LINES),
                settings.LINK_URL + reverse("approvals"),
            )
            parts.append(gettext("And {number} more: {link}").format(number=rest, link=link))
        subject = ngettext(
            "{number} notice from Watchdesk", "{number} notices from Watchdesk", len(batch)
        )
        return subject.format(number=intcomma(len(batch))), "\n\n".join(parts)
