"""One attempt at one delivery. It raises unless the other side took it."""

import json
import re

from django.conf import settings

from common import outbound, secrets
from common.text import shorten
from console.models import Delivery, Way

PAGERDUTY = "https://events.pagerduty.com/v2/enqueue"
SECONDS = 20
ABOUT_THE_MESSAGE = {400, 413, 415, 422}


class Refused(Exception):
    pass


class NeverTaken(Refused):
    """The receiver objects to this very message, so sending it again is no use."""


def send(delivery: Delivery, subject: str, body: str) -> None:
    channel, user, key = delivery.channel, delivery.user, str(delivery.key)
    if user and delivery.way == Way.EMAIL:
        text = f"{subject}\n\n{body}" if "\n" not in body else body
        outbound.mail(settings.SMTP_URL, [user.email], shorten(subject, 150), text, key=key)
    elif user:
        _post_signed(user.callback_url, secrets.signing_secret("user", user.username), key, body)
    elif channel and channel.way == Way.WEBHOOK:
        _post_signed(
            channel.url,
            secrets.signing_secret("channel", channel.name, channel.variable),
            key,
            body,
        )
    elif channel and channel.way == Way.PAGERDUTY:
        event = json.loads(body) | {"routing_key": secrets.from_environment(channel.variable)}
        _post(channel.url or PAGERDUTY, json.dumps(event).encode(), {})
    elif channel:
        _apprise(secrets.from_environment(channel.variable), subject, body)


def cause_of(error: Exception) -> str:
    """Only our own errors are quoted: another's could hold a URL with a credential in it."""
    ours = (Refused, secrets.MissingSecret, outbound.NotSent, outbound.NoAnswer)
    return str(error) if isinstance(error, ours) else type(error).__name__


def _post_signed(url: str, secret: str, key: str, body: str) -> None:
    _post(url, body.encode(), secrets.signature_headers(secret, key, body.encode()))


def _post(url: str, body: bytes, headers: dict[str, str]) -> None:
    reply = outbound.request("POST", url, headers=headers, body=body, seconds=SECONDS)
    if not reply.is_success:
        raise (NeverTaken if reply.status in ABOUT_THE_MESSAGE else Refused)(
            f"it answered HTTP {reply.status}"
        )


def _apprise(url: str, subject: str, body: str) -> None:
    import apprise

    service = apprise.Apprise()
    if not service.add(url):
        raise Refused("Apprise does not understand the URL in its variable")
    subject, body = (_inert(text) for text in (subject, body))
    # Several services drop or cut a title, so the body says it all.
    text = body if body.count("\n") else f"{subject}\n{body}"
    title = shorten(" ".join(subject.split()), 100)
    if not service.notify(
        text, title=title, body_format=apprise.NotifyFormat.TEXT, timeout=SECONDS
    ):
        raise Refused("the service did not take it")


def _inert(text: str) -> str:
    """Chat services read <!channel>, <@user> and @everyone in a sender's text as orders."""
    return re.sub(
        r"<(?=[!@#]|https?:)|@(?=everyone|here|channel|all\b)", lambda m: m[0] + "\u200b", text
    )
