"""An action as the config file declares it. A proposal keeps its own copy."""

import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from approvals.arguments import check_schema, shown
from common.specs import Duration, GroupName, Spec, Text, hours, seconds

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
LONGEST_CALL_SECONDS = 60


class Http(Spec):
    url: Text
    timeout: Duration = seconds(30)
    # The environment variable that holds the target's bearer token. The token is never stored.
    token_env: Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")] | None = None

    @field_validator("url")
    @classmethod
    def fixed_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give a full http:// or https:// URL")
        if parts.username is not None:
            raise ValueError("approvers see the URL, so put the credential in token_env")
        if re.search(r"[{}\s]", url):
            raise ValueError("the URL is fixed, with no spaces or {}; arguments go in the body")
        return url

    @model_validator(mode="after")
    def bounded(self) -> Self:
        if self.timeout > seconds(LONGEST_CALL_SECONDS):
            raise ValueError(f"timeout may be {LONGEST_CALL_SECONDS}s at most")
        return self


class Step(Spec):
    group: GroupName | Annotated[list[GroupName], Field(min_length=1)]
    within: Duration = hours(1)

    @property
    def groups(self) -> list[str]:
        return [self.group] if isinstance(self.group, str) else self.group


class Policy(Spec):
    quorum: int = Field(default=1, ge=1, le=100)
    # With none, the queue's supervisors are asked.
    steps: list[Step] = []

    def groups(self, up_to_step: int | None = None) -> list[str]:
        steps = self.steps if up_to_step is None else self.steps[: up_to_step + 1]
        return list(dict.fromkeys(group for step in steps for group in step.groups))


class Definition(Spec):
    effect: Text
    arguments: dict[str, Any] = {"type": "object"}
    http: Http
    # With none, all who work in the queue may propose.
    proposers: list[GroupName] | None = None
    approval: Policy = Policy()

    def effect_of(self, arguments: dict[str, Any], *, missing: str = "(not given)") -> str:
        return PLACEHOLDER.sub(lambda match: shown(arguments.get(match[1], missing)), self.effect)

    @model_validator(mode="after")
    def effect_can_always_be_shown(self) -> Self:
        check_schema(self.arguments)
        for name in PLACEHOLDER.findall(self.effect):
            if name not in self.arguments.get("properties", {}):
                raise ValueError(f"the effect names {{{name}}}, which is not among the arguments")
        return self
