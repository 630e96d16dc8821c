"""Credentials are named as environment variables, read when they are needed, and never stored."""

import base64
import json
import os
from datetime import UTC, datetime
from urllib.parse import quote

from django.utils.crypto import salted_hmac


class MissingSecret(Exception):
    pass


# So that logs can hide their values.
variables_read: set[str] = set()


def from_environment(name: str) -> str:
    variables_read.add(name)
    value = os.environ.get(name, "").strip()
    if not (value and value.isascii() and value.isprintable()):
        raise MissingSecret(f"the environment variable {name} holds no usable value")
    return value


def without(token: str, reply: str) -> str:
    """The other side may echo our credential, as it is or inside JSON or a URL."""
    as_json = json.dumps(token)[1:-1]
    for spelling in token, as_json, as_json.replace("/", "\\/"), quote(token, safe=""):
        reply = reply.replace(spelling, "[token]") if spelling else reply
    return reply


def signing_secret(kind: str, name: str, variable: str | None = None) -> str:
    """The one in `variable`, or else one that the desk's own key gives for this kind and name."""
    if variable:
        return from_environment(variable)
    digest = salted_hmac("webhook signing", f"{kind}:{name}", algorithm="sha256").digest()
    return f"whsec_{base64.b64encode(digest).decode()}"


def signature_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    """As the Standard Webhooks specification has them."""
    from standardwebhooks import Webhook

    # The receiver checks this against its own clock, so it is never simulated.
    now = datetime.now(UTC)
    try:
        signature = Webhook(secret).sign(message_id, now, body)
    except Exception as error:
        raise MissingSecret("its signing secret is not whsec_ followed by base64") from error
    timestamp = str(int(now.timestamp()))
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": signature,
    }
