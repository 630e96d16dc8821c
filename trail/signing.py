"""Statements signed with Ed25519. Checking one needs no desk, only a public key."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings
from django.utils.crypto import salted_hmac

from common.errors import Invalid
from common.text import canonical

Statement = dict[str, Any]


def public_key() -> str:
    return _private_key().public_key().public_bytes_raw().hex()


def trusted_keys() -> list[str]:
    return [public_key(), *settings.FORMER_TRAIL_KEYS]


def parse_key(text: str, given_as: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", key := text.strip().lower()):
        raise Invalid(f"{given_as}: a key is 64 hexadecimal digits, as `trail key` prints it.")
    return key


def sign(kind: str, **facts: object) -> Statement:
    signed = facts | {"key": public_key()}
    return signed | {"signature": _private_key().sign(_message(kind, signed)).hex()}


def holds(kind: str, statement: Mapping[str, Any], keys: Collection[str]) -> bool:
    """Whether one of `keys` signed just this, as a statement of this kind."""
    signed = dict(statement)
    signature = str(signed.pop("signature", ""))
    if signed.get("key") not in keys:
        return False
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signed["key"]))
        key.verify(bytes.fromhex(signature), _message(kind, signed))
    except InvalidSignature, ValueError:
        return False
    return True


def _message(kind: str, signed: Statement) -> bytes:
    return f"watchdesk {kind} {canonical(signed)}".encode()


def _private_key() -> Ed25519PrivateKey:
    # A desk's machines already share the secret key, and the database never holds it.
    seed = salted_hmac("trail signing", "", algorithm="sha256").digest()
    return Ed25519PrivateKey.from_private_bytes(seed)
