"""The building blocks of the config file's schema."""

import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from common.text import UNITS, UNSTORABLE, spell_duration

LONGEST_DURATION = timedelta(days=366)
OWN_SECRETS = re.compile(
    r"(ANTHROPIC|OTEL)_\w*|(DATABASE|REDIS)_URL|PGPASSWORD"
    r"|WATCHDESK_(SECRET_KEY|METRICS_TOKEN|HEARTBEAT_URL|(SMTP|OIDC)_\w*)",
    re.IGNORECASE,
)


class Spec(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True
    )


def seconds(number: int) -> timedelta:
    return timedelta(seconds=number)


def hours(number: int) -> timedelta:
    return timedelta(hours=number)


def _duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    text = str(value).replace(" ", "").lower()
    if not re.fullmatch(r"([0-9]{1,8}[smhd]){1,4}", text):
        raise ValueError("write a whole number and a unit, such as 90s, 30m, 4h or 2d")
    span = seconds(sum(int(n) * UNITS[unit] for n, unit in re.findall(r"(\d+)(\w)", text)))
    if not timedelta(0) < span <= LONGEST_DURATION:
        raise ValueError(f"it must be from 1s to {spell_duration(LONGEST_DURATION)}")
    return span


def _storable(text: str) -> str:
    if UNSTORABLE.search(text):
        raise ValueError("it holds a NUL or another character that cannot be stored")
    return text


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.@+-]*", text):
        raise ValueError("a name has letters, digits and . @ + - _, and starts with no sign")
    return text


def _not_our_own(variable: str) -> str:
    if OWN_SECRETS.fullmatch(variable):
        raise ValueError(f"{variable} is one of the desk's own secrets, which are sent to nobody")
    return variable


def web_url(url: str, *, placeholders: bool = False) -> str:
    parts = urlsplit(url)
    if re.search(r"[{}]", parts.netloc if placeholders else url):
        raise ValueError("the host is fixed; an argument can go only in an action's path or query")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a full http:// or https:// URL")
    if parts.username is not None:
        raise ValueError("people see the URL, so name the credential's variable, as in token_env")
    if re.search(r"\s", url):
        raise ValueError("a URL has no spaces")
    return url


Duration = Annotated[timedelta, BeforeValidator(_duration), PlainSerializer(spell_duration)]
Text = Annotated[str, Field(min_length=1, max_length=10_000), AfterValidator(_storable)]
FixedUrl = Annotated[Text, AfterValidator(lambda url: web_url(url))]
# The name of an environment variable.
Variable = Annotated[
    str, Field(pattern=r"^[A-Za-z_]\w*$", max_length=100), AfterValidator(_not_our_own)
]
Label = Annotated[str, Field(max_length=150), AfterValidator(_storable)]
GroupName = Annotated[Label, Field(min_length=1)]
Name = Annotated[str, Field(max_length=100), AfterValidator(_name)]


class Item(Spec):
    name: Name


def explain(errors: Iterable[Mapping[str, Any]]) -> list[str]:
    """Pydantic's errors, each as "where: what"."""
    plain = {"extra_forbidden": "this key is unknown", "missing": "this is required"}
    lines = []
    for error in errors:
        where = ".".join(map(str, error["loc"]))
        what = plain.get(error["type"], error["msg"].removeprefix("Value error, "))
        lines.append(f"{where}: {what}" if where else what)
    return lines
