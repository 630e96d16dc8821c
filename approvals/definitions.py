"""An action as the config file declares it. A proposal keeps its own copy."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from approvals import templating
from approvals.arguments import check_schema
from approvals.targets import Executor, Preview
from common.specs import Duration, GroupName, Spec, Text, hours
from triage import conditions

# What a policy's condition can name. All but the asset are known only when something is proposed.
EXAMPLE = {"arguments": {}, "preview": {}, "asset": conditions.EXAMPLE["asset"]}
PREVIEW = "preview."


class Step(Spec):
    group: GroupName | Annotated[list[GroupName], Field(min_length=1)]
    within: Duration = hours(1)

    @property
    def groups(self) -> list[str]:
        return [self.group] if isinstance(self.group, str) else self.group


class RateLimit(Spec):
    runs: int = Field(default=10, ge=1)
    per: Duration = hours(1)


class Policy(Spec):
    # 0 lets a reversible action run with no decision, within `rate_limit`.
    quorum: int = Field(default=1, ge=0, le=100)
    # With none, the queue's supervisors are asked.
    steps: list[Step] = []
    rate_limit: RateLimit = RateLimit()
    # An approval that has not been carried out by then lapses.
    run_within: Duration = hours(1)
    tokens: bool = True
    signed_in_within: Duration | None = None
    second_factor: bool = False

    def groups(self, up_to_step: int | None = None) -> list[str]:
        steps = self.steps if up_to_step is None else self.steps[: up_to_step + 1]
        return list(dict.fromkeys(group for step in steps for group in step.groups))


class ConditionalPolicy(Policy):
    when: Annotated[Text, conditions.valid(EXAMPLE)]


class Definition(Executor):
    effect: Text
    risk: Text | None = None
    arguments: dict[str, Any] = {"type": "object"}
    preview: Preview | None = None
    # Only an action that declares this is reversible.
    undo: Executor | None = None
    # Names the thing acted on, such as "{order}", so that two proposals cannot be live for it.
    target_key: Text | None = None
    # With none, all who work in the queue may propose.
    proposers: list[GroupName] | None = None
    # The first whose condition holds applies, and otherwise `approval`.
    policies: list[ConditionalPolicy] = []
    approval: Policy = Policy()

    @property
    def all_policies(self) -> list[Policy]:
        return [*self.policies, self.approval]

    @model_validator(mode="after")
    def irreversible_needs_people(self) -> Self:
        if self.undo is None and any(policy.quorum == 0 for policy in self.all_policies):
            raise ValueError("approval.quorum can be 0 only for an action that declares its undo")
        if self.undo and self.undo.caller:
            raise ValueError("an undo is one click, so Watchdesk must carry it out, not the caller")
        return self

    @model_validator(mode="after")
    def every_placeholder_can_be_filled(self) -> Self:
        check_schema(self.arguments)
        for name in templating.names_in(self.effect):
            from_preview = self.preview and name.startswith(PREVIEW)
            if not from_preview and name not in self.arguments.get("properties", {}):
                raise ValueError(f"the effect names {{{name}}}, which is not among the arguments")
        targets = [self.target, self.preview, self.undo and self.undo.target]
        needed = [self.target_key, *(target.templates() for target in targets if target)]
        for name in templating.names_in(needed):
            if name not in self.arguments.get("required", []):
                raise ValueError(
                    f"a call or key names {{{name}}}, which is not a required argument"
                )
        return self
