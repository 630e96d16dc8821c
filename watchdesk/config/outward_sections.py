"""The sections that reach other systems: actions and channels."""

import json
from collections.abc import Sequence

from approvals import proposals
from approvals.definitions import Definition
from approvals.models import Action
from common.errors import Invalid
from console.models import Channel, Delivery, Way
from triage.vocabulary import Severity
from watchdesk.config import schema
from watchdesk.config.sections import Section, groups, queue_named


class Actions(Section[schema.ActionSpec]):
    kind = "action"

    def current(self) -> list[schema.ActionSpec]:
        return [
            schema.ActionSpec(name=a.name, queue=a.queue.name, **json.loads(a.definition_json))
            for a in Action.objects.filter(is_active=True, server="").select_related("queue")
        ]

    def write(self, specs: Sequence[schema.ActionSpec]) -> None:
        for spec in specs:
            groups([group for policy in spec.all_policies for group in policy.groups()])
            for executor in filter(None, [spec, spec.undo]):
                if executor.python and not executor.python.is_installed():
                    name = executor.python.entry_point
                    raise Invalid(
                        f"actions.{spec.name}.python: no entry point {name!r} is installed."
                    )
            values = {
                "queue": queue_named(spec.queue, f"actions.{spec.name}"),
                "definition_json": spec.model_dump_json(include=set(Definition.model_fields)),
                "server": "",
                "is_active": True,
            }
            action, _ = Action.objects.update_or_create(values, name=spec.name)
            proposals.void_all(action, "The action's definition changed. Propose it again.")

    def remove(self, names: Sequence[str]) -> None:
        for action in Action.objects.filter(name__in=names):
            proposals.void_all(action, "The action was removed.")
        Action.objects.filter(name__in=names).update(is_active=False)


class Channels(Section[schema.ChannelSpec]):
    kind = "channel"
    VARIABLES = {
        Way.APPRISE: "apprise_env",
        Way.PAGERDUTY: "pagerduty_env",
        Way.WEBHOOK: "secret_env",
    }

    def current(self) -> list[schema.ChannelSpec]:
        return [
            schema.ChannelSpec.model_validate(
                {
                    "name": channel.name,
                    "queue": channel.queue.name,
                    "url": channel.url or None,
                    self.VARIABLES[Way(channel.way)]: channel.variable or None,
                    "page_from": channel.get_page_from_display(),
                    "repeat": channel.repeat,
                }
            )
            for channel in Channel.objects.filter(is_active=True).select_related("queue")
        ]

    def write(self, specs: Sequence[schema.ChannelSpec]) -> None:
        for spec in specs:
            way = next((w for w, key in self.VARIABLES.items() if getattr(spec, key)), Way.WEBHOOK)
            values = {
                "queue": queue_named(spec.queue, f"channels.{spec.name}"),
                "way": way,
                "url": spec.url or "",
                "variable": getattr(spec, self.VARIABLES[way]) or "",
                "page_from": Severity[spec.page_from.upper()] if spec.page_from else None,
                "repeat": spec.repeat,
                "is_active": True,
            }
            channel, _ = Channel.objects.update_or_create(values, name=spec.name)
            # What waits was worded for another kind of receiver.
            Delivery.objects.filter(channel=channel).exclude(way=way).delete()

    def remove(self, names: Sequence[str]) -> None:
        Delivery.objects.filter(channel__name__in=names).delete()
        Channel.objects.filter(name__in=names).update(is_active=False)
