"""Which source a request is from, by whatever proof its sender is able to give."""

import base64
import hmac
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from common import direct, secrets
from common.text import sha256, storable
from triage.formats.base import Headers
from triage.models import Source

KEY_HEADERS = ("x-api-key", "x-routing-key")
KEY_PARAMETERS = ("token", "access_token")
# Searched for, not parsed: the sender is unknown as yet, and a broken body is still to be kept.
KEY_IN_BODY = re.compile(rb'"(?:routing_key|service_key)"\s*:\s*"([\w-]{1,100})"')
GRAFANA = "x-grafana-alerting-signature"
# Each holds an HMAC-SHA256 of the body, in hexadecimal.
SIGNATURES = ("x-hub-signature-256", "sentry-hook-signature", GRAFANA)
TIMESTAMPS = ("x-grafana-alerting-timestamp", f"{GRAFANA}-timestamp")
CLOCK_SKEW_SECONDS = 300
SOURCE_OF_TOKEN = (
    "SELECT s.id, s.* FROM triage_source s JOIN triage_sourcetoken t ON t.source_id = s.id "
    "WHERE t.digest = %s AND s.is_active"
)


def tokens_in(headers: Headers, query: Mapping[str, str]) -> list[str]:
    scheme, _, value = headers.get("authorization", "").strip().partition(" ")
    found = [value]
    if scheme.lower() == "basic":
        with suppress(ValueError):
            # Some senders have only a user name to put it in.
            found = base64.b64decode(value).decode().split(":", 1)
    found += [headers.get(name, "") for name in KEY_HEADERS]
    found += [query.get(name, "") for name in KEY_PARAMETERS]
    return [token.strip() for token in found if token.strip()]


def tokens_in_body(body: bytes) -> list[str]:
    return [match[1].decode()] if (match := KEY_IN_BODY.search(body)) else []


def by_token(tokens: list[str]) -> Source | None:
    for token in tokens:
        for row in direct.rows(SOURCE_OF_TOKEN, [sha256(token)]):
            return _source(row[0], row)
    return None


@lru_cache(maxsize=1_000)
def _source(pk: int, row: tuple[object, ...]) -> Source:
    """It is read through the ORM only when some column of its row has changed."""
    return Source.objects.get(pk=pk)


def is_signed(headers: Headers) -> bool:
    return any(name in headers for name in SIGNATURES)


def by_signature(name: str, headers: Headers, body: bytes) -> Source | None:
    header = next((each for each in SIGNATURES if each in headers), None)
    if header is None:
        return None
    if header == GRAFANA and (stamp := next(filter(None, map(headers.get, TIMESTAMPS)), None)):
        # The sender's clock is the real one, so ours is never simulated here.
        if (
            not re.fullmatch(r"[0-9]{1,12}", stamp)
            or abs(time.time() - int(stamp)) > CLOCK_SKEW_SECONDS
        ):
            return None
        body = f"{stamp}:".encode() + body
    given = headers[header].strip().lower().removeprefix("sha256=").encode(errors="replace")
    for source in Source.objects.filter(name=storable(name), is_active=True):
        with suppress(secrets.MissingSecret):
            expected = hmac.new(source.signing_secret().encode(), body, "sha256").hexdigest()
            if hmac.compare_digest(expected.encode(), given):
                return source
    return None
