"""Works out what a proposal would be: its effect, its policy and its target."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from approvals import policies, templating
from approvals.arguments import validated
from approvals.definitions import PREVIEW, Definition, Policy
from approvals.models import Action
from approvals.targets import Preview
from common import nesting, secrets
from common.errors import Invalid, Refusal
from common.text import key_of, storable
from triage import conditions
from triage.assets import AssetFact, Inventory
from triage.models import Case
from triage.vocabulary import Entity

PREVIEW_LIMIT = 100_000


class PreviewFailed(Refusal):
    status = 424


@dataclass(frozen=True)
class Terms:
    arguments_json: str
    effect: str
    policy: Policy
    target_key: str


def check(definition: Definition, arguments: dict[str, Any]) -> str:
    """The arguments as canonical JSON, if they fit the schema and every place that they go in."""
    text = validated(definition.arguments, arguments)
    for executor in filter(None, [definition, definition.undo]):
        executor.target.describe(arguments)
    return text


def work_out(action: Action, arguments: dict[str, Any], case: Case | None) -> Terms:
    """It may call the live system, so call it outside any transaction."""
    definition = action.definition
    arguments_json = check(definition, arguments)
    preview = _read(definition.preview, arguments) if definition.preview else {}
    live = {
        name: _dig(preview, name)
        for name in templating.names_in(definition.effect)
        if name.startswith(PREVIEW) and definition.preview
    }
    return Terms(
        arguments_json=arguments_json,
        effect=templating.sentence(definition.effect, arguments | live),
        policy=policies.with_approvers(_choose(definition, arguments, preview, case), action),
        target_key=_key(definition.target_key, arguments) if definition.target_key else "",
    )


def _read(preview: Preview, arguments: dict[str, Any]) -> dict[str, Any]:
    from common import outbound

    url, headers = templating.url(preview.url, arguments), preview.filled_headers(arguments)
    try:
        if preview.token_env:
            headers["Authorization"] = f"Bearer {secrets.from_environment(preview.token_env)}"
        seconds = preview.timeout.total_seconds()
        reply = outbound.request("GET", url, headers=headers, seconds=seconds, limit=PREVIEW_LIMIT)
        if not reply.is_success:
            raise PreviewFailed(
                f"The preview answered HTTP {reply.status}, so the effect is unknown."
            )
        found = nesting.loads(reply.text, parse_constant=str)
    except (secrets.MissingSecret, outbound.NotSent, outbound.NoAnswer) as error:
        raise PreviewFailed(f"The preview could not be read: {error}.") from error
    except ValueError:
        found = None
    if not isinstance(found, dict):
        raise PreviewFailed("The preview did not answer with a JSON object of modest size.")
    return found


def _dig(preview: dict[str, Any], name: str) -> object:
    value: object = preview
    for part in name.removeprefix(PREVIEW).split("."):
        if not isinstance(value, dict) or part not in value:
            raise PreviewFailed(f"The preview's answer has no {name.removeprefix(PREVIEW)}.")
        value = value[part]
    return value


def _choose(
    definition: Definition, arguments: dict[str, Any], preview: dict[str, Any], case: Case | None
) -> Policy:
    if not definition.policies:
        return definition.approval
    entities = [Entity("host", text) for text in _strings(arguments)]
    entities += case.entity_list if case else []
    inventory = Inventory(entities)
    # Any text may name something that it acts on. Adding one must never ask less of people.
    assets = dict.fromkeys(inventory.of([entity])[0] for entity in entities) or inventory.of([])
    values = {"arguments": arguments, "preview": preview}
    places = {_first_to_hold(definition, values, asset) for asset in assets}
    chosen = max(
        (definition.all_policies[place] for place in sorted(places)), key=lambda p: p.quorum
    )
    return Policy(**{name: getattr(chosen, name) for name in Policy.model_fields})


def _first_to_hold(definition: Definition, values: dict[str, Any], asset: AssetFact) -> int:
    """Its place among `all_policies`."""
    for place, policy in enumerate(definition.policies):
        try:
            if conditions.compiled(policy.when).holds(
                values | {"asset": conditions.asset_values(asset)}
            ):
                return place
        except conditions.ConditionError as error:
            # Passing over it could mean fewer signatures than its author meant.
            raise Invalid(
                f"arguments: the policy `{policy.when}` cannot be tried: {error}."
            ) from error
    return len(definition.policies)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield storable(value).strip()
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def _key(template: str, arguments: dict[str, Any]) -> str:
    """The same for spellings that a target would likely take for the same thing."""
    whole = {n: int(v) for n, v in arguments.items() if isinstance(v, float) and v.is_integer()}
    text = unicodedata.normalize("NFKC", templating.sentence(template, arguments | whole))
    return key_of("".join(text.casefold().split()))
