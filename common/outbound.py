"""HTTP and mail to other systems. Slow to import, so import it where it is used."""

import smtplib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import formatdate
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ssl import create_default_context
from urllib.parse import unquote, urlsplit

import httpx2
from django.conf import settings

from common.text import storable

MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
MAIL_SECONDS = 30


class NotSent(Exception):
    """The other side cannot have acted."""


class NoAnswer(Exception):
    """It was sent, and the other side may have acted."""


@dataclass(frozen=True)
class Reply:
    status: int
    # No more than was asked for, and less if the rest did not come in time.
    text: str

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300


def request(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    seconds: float = 10,
    limit: int = 8_000,
) -> Reply:
    """One request, with no retry. Redirects are not followed, and errors never quote the URL."""
    until, text = time.monotonic() + seconds, ""
    sent = {"User-Agent": "Watchdesk", **({"Content-Type": "application/json"} if body else {})}
    try:
        with _client().stream(
            method, url, content=body, headers=sent | dict(headers or {}), timeout=seconds
        ) as response:
            try:
                for chunk in response.iter_text():
                    text += chunk
                    if len(text) > limit or time.monotonic() > until:
                        break
            except httpx2.HTTPError:
                # The status has already said what happened.
                pass
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        raise NotSent(f"it is unreachable ({error})") from error
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol) as error:
        raise NotSent("its URL is not valid") from error
    except httpx2.HTTPError as error:
        raise NoAnswer(type(error).__name__) from error
    return Reply(response.status_code, storable(text).strip())


@cache
def _client() -> httpx2.Client:
    # A connection that was kept may have been closed, which would look like a lost answer.
    return httpx2.Client(
        follow_redirects=False,
        limits=httpx2.Limits(max_keepalive_connections=0),
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
    )


def mail(server: str, to: Sequence[str], subject: str, text: str, *, key: str) -> list[str]:
    """Send through `server`, a URL. Returns the recipients that it refused, if it took any."""
    message = EmailMessage()
    message["From"], message["To"] = settings.MAIL_FROM, ", ".join(to)
    # The library would decode "=?utf-8?...?=" in it, line breaks and all.
    message["Subject"] = " ".join(storable(subject).split()).replace("=?", "= ?")
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"], message["Auto-Submitted"] = f"<{key}@watchdesk>", "auto-generated"
    message.set_content(storable(text))
    try:
        connection = _connect(server)
    except (OSError, ValueError, KeyError) as error:
        raise NotSent(f"the mail server cannot be used ({type(error).__name__})") from error
    try:
        return list(connection.send_message(message, to_addrs=list(to)))
    except (
        smtplib.SMTPResponseException,
        smtplib.SMTPRecipientsRefused,
        smtplib.SMTPNotSupportedError,
    ) as error:
        raise NotSent(f"the mail server refused it ({error})") from error
    except OSError as error:
        raise NoAnswer(type(error).__name__) from error
    finally:
        connection.close()


def _connect(server: str) -> smtplib.SMTP:
    parts = urlsplit(server)
    address = (parts.hostname or "", parts.port or MAIL_PORTS[parts.scheme])
    if parts.scheme == "smtps":
        connection: smtplib.SMTP = smtplib.SMTP_SSL(
            *address, timeout=MAIL_SECONDS, context=create_default_context()
        )
    else:
        connection = smtplib.SMTP(*address, timeout=MAIL_SECONDS)
    # A password never travels in the clear.
    if parts.scheme == "smtp+tls" or (parts.scheme == "smtp" and parts.username):
        connection.starttls(context=create_default_context())
    if parts.username:
        connection.login(unquote(parts.username), unquote(parts.password or ""))
    return connection
