"""Turns the environment into the parts of the settings that depend on it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from common.errors import Refusal
from trail.signing import parse_key


def home_path() -> Path:
    return Path(os.environ.get("WATCHDESK_HOME") or "~/.watchdesk").expanduser().absolute()


def home() -> Path:
    path = home_path()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        # One that was made for us becomes private. One with other things in it is left as it is.
        if path.stat().st_uid == os.getuid() and not any(path.iterdir()):
            path.chmod(0o700)
    except OSError as error:
        raise Refusal(f"WATCHDESK_HOME: cannot create {path}: {error.strerror}.") from error
    return path


def secret_key(path: Path) -> str:
    """The key kept at `path`. Of processes that start together, the first to link one wins."""
    try:
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
                draft.write(secrets.token_urlsafe(50))
                draft.flush()
                os.fsync(draft.fileno())
                with suppress(FileExistsError):
                    os.link(draft.name, path)
        return path.read_text().strip()
    except OSError as error:
        raise Refusal(f"WATCHDESK_HOME: cannot use {path}: {error.strerror}.") from error


def sqlite(path: Path) -> dict[str, Any]:
    return {
        "ENGINE": "common.sqlite",
        "NAME": path,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # FULL, because a 2xx reply must outlast a power cut. Each thread has a cache of its
            # own, so that stays small, and only swells to hold what one transaction writes.
            "init_command": "PRAGMA synchronous=FULL; PRAGMA cache_spill=8000",
        },
    }


def postgresql(url: str) -> dict[str, Any]:
    if not url.startswith(("postgres://", "postgresql://")):
        raise Refusal("DATABASE_URL must start with postgresql://. Leave it unset to use SQLite.")
    try:
        # Each thread keeps its connection. The threads are few and long-lived.
        database = dict(dj_database_url.parse(url, conn_max_age=3600, conn_health_checks=True))
    except ValueError:
        raise Refusal("DATABASE_URL is not a valid URL. Percent-encode its password.") from None
    given: Any = database.get("OPTIONS", {})
    options = {"connect_timeout": 5, "server_side_binding": True}
    return database | {"OPTIONS": options | given}


def redis_url() -> str:
    url = os.environ.get("REDIS_URL", "")
    if url and not url.startswith(("redis://", "rediss://")):
        raise Refusal("REDIS_URL must start with redis:// or rediss://.")
    return url


def model_key() -> str:
    return os.environ.get("ANTHROPIC_API_KEY", "").strip()


def metrics_token() -> str:
    token = os.environ.get("WATCHDESK_METRICS_TOKEN", "").strip()
    if 0 < len(token) < 20:
        raise Refusal("WATCHDESK_METRICS_TOKEN must have 20 characters or more.")
    return token


def retention_days() -> int:
    """0 keeps everything."""
    days = os.environ.get("WATCHDESK_RETENTION_DAYS", "").strip()
    # Automatic closing is judged by its last 28 days.
    if days and not (days.isdecimal() and len(days) < 6 and int(days) >= 30):
        raise Refusal("WATCHDESK_RETENTION_DAYS must be a whole number from 30 to 99999, or unset.")
    return int(days or 0)


def former_trail_keys() -> list[str]:
    name = "WATCHDESK_FORMER_TRAIL_KEYS"
    return [parse_key(key, name) for key in os.environ.get(name, "").replace(",", " ").split()]


def smtp_url() -> str:
    url = os.environ.get("WATCHDESK_SMTP_URL", "")
    if url and not url.startswith(("smtp://", "smtp+tls://", "smtps://")):
        raise Refusal("WATCHDESK_SMTP_URL must start with smtp://, smtp+tls:// or smtps://.")
    return url


def public_url() -> str:
    url = os.environ.get("WATCHDESK_PUBLIC_URL", "").rstrip("/")
    parts = urlsplit(url)
    if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.path):
        raise Refusal("WATCHDESK_PUBLIC_URL must look like https://desk.example.com, with no path.")
    return url


def oidc() -> tuple[str, str, str]:
    """The issuer, the client's id and its secret."""
    names = [f"WATCHDESK_OIDC_{part}" for part in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")]
    issuer, client_id, secret = given = [os.environ.get(name, "").strip() for name in names]
    if any(given) and not all(given):
        raise Refusal(f"Single sign-on needs all of {', '.join(names)}.")
    parts = urlsplit(issuer)
    is_local = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "::1", "localhost")
    # TLS is what vouches for the tokens that it gives.
    if issuer and parts.scheme != "https" and not is_local:
        raise Refusal("WATCHDESK_OIDC_ISSUER must start with https://.")
    return issuer.rstrip("/"), client_id, secret


def offered_credentials() -> dict[str, str]:
    offers = os.environ.get("WATCHDESK_OFFERED_CREDENTIALS", "").replace(",", " ").split()
    offered = {name: url.rstrip("/") for name, _, url in (each.partition("=") for each in offers)}
    for url in filter(None, offered.values()):
        if urlsplit(url).scheme not in ("http", "https") or urlsplit(url).path:
            raise Refusal(
                "WATCHDESK_OFFERED_CREDENTIALS must look like "
                "SLACK_URL,SHOP_TOKEN=https://shop.example.com, with no paths."
            )
    return offered
