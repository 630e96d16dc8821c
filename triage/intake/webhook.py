"""The webhook, from a request's parts to its reply. It needs no middleware and no view."""

from collections.abc import Mapping
from typing import NamedTuple

from django.conf import settings

from common.errors import Forbidden, Refusal
from triage import listening
from triage.formats.base import Headers
from triage.formats.credentials import REMOVED
from triage.intake import bodies, senders
from triage.models import Source

UNKNOWN_SENDER = (
    "Send a valid source token as `Authorization: Bearer TOKEN`, as a basic password, as `?token=` "
    "or as `routing_key`, or sign the body with the source's secret."
)
# Amazon SNS sends its basic credentials only after it is asked for them.
CHALLENGE = {"WWW-Authenticate": 'Basic realm="watchdesk", Bearer realm="watchdesk"'}
# A basic user name is tried as a token too, and is no secret. No token is shorter than this.
SHORTEST_TOKEN = 32


class Reply(NamedTuple):
    status: int
    body: Mapping[str, object]
    headers: Mapping[str, str] = {}


def handle(name: str | None, headers: Headers, query: Mapping[str, str], body: bytes) -> Reply:
    """With no `name`, the token alone says which source it is. Only a database error is raised."""
    try:
        tokens = senders.tokens_in(headers, query)
        source = senders.by_token(tokens) or senders.by_signature(name or "", headers, body)
        body = bodies.unpacked(body, settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
        if source is None:
            tokens += (keys := senders.tokens_in_body(body))
            source = senders.by_token(keys)
        if source is None:
            if name and (tokens or senders.is_signed(headers)):
                listening.note_refusal(name)
            return Reply(401, {"detail": UNKNOWN_SENDER}, CHALLENGE)
        if name not in (None, source.name):
            raise Forbidden(f"This token is for the source {source.name}.")
        return deliver(source, headers, body, tokens)
    except Refusal as refusal:
        return Reply(refusal.status, {"detail": str(refusal)})


def deliver(source: Source, headers: Headers, body: bytes, tokens: list[str]) -> Reply:
    """For a sender that is known. Some echo their own URL or key, so `tokens` are taken out."""
    body, expected = source.reader.from_http(headers, body)
    for token in tokens:
        if len(token) >= SHORTEST_TOKEN:
            body = body.replace(token.encode(errors="replace"), REMOVED.encode())
    receipt = bodies.receive(source, body)
    if receipt.accepted == receipt.repeats:
        listening.note_contact(source)
    counts = {name: number for name, number in vars(receipt).items() if number or name != "skipped"}
    return Reply(202, {**expected, **counts})


def handshake(headers: Headers) -> Reply:
    """CloudEvents senders ask first. Saying yes grants nothing: each delivery needs its token."""
    allowed = {"WebHook-Allowed-Origin": "*", "WebHook-Allowed-Rate": "*"}
    asked = "webhook-request-origin" in headers
    return Reply(200, {}, {"Allow": "POST, PUT, OPTIONS", **(allowed if asked else {})})
