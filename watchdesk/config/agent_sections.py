"""The sections that the agents read. Each item is stored just as it is declared."""

from collections.abc import Sequence

from agents import declared, roles
from agents.models import Declaration
from agents.runbooks import library
from agents.tools import registry, servers
from agents.tools.specs import ToolSpec
from common.errors import Invalid
from triage.models import Lookup
from watchdesk.config.sections import Section, queue_named


class Declarations[D: declared.Declared](Section[D]):
    def __init__(self, spec: type[D]) -> None:
        self.spec, self.kind = spec, spec.kind

    def current(self) -> list[D]:
        return list(self.spec.all().values())

    def write(self, specs: Sequence[D]) -> None:
        for spec in specs:
            values = {"spec_json": spec.model_dump_json()}
            Declaration.objects.update_or_create(values, kind=self.kind, name=spec.name)

    def remove(self, names: Sequence[str]) -> None:
        Declaration.objects.filter(kind=self.kind, name__in=names).delete()


class Tools(Declarations[ToolSpec]):
    def __init__(self) -> None:
        super().__init__(ToolSpec)

    def write(self, specs: Sequence[ToolSpec]) -> None:
        self.remove([spec.name for spec in specs])
        super().write(specs)

    def remove(self, names: Sequence[str]) -> None:
        super().remove(names)
        Lookup.objects.filter(tool__in=names).delete()
        for name in names:
            servers.forget(name)


class Folders(Declarations[declared.FolderSpec]):
    def __init__(self) -> None:
        super().__init__(declared.FolderSpec)

    def write(self, specs: Sequence[declared.FolderSpec]) -> None:
        super().write(specs)
        for spec in specs:
            library.restrict(spec)

    def remove(self, names: Sequence[str]) -> None:
        super().remove(names)
        library.drop_folders(names)


def check() -> None:
    """What no item shows alone."""
    tools, budgets = ToolSpec.all(), declared.BudgetSpec.all()
    for section in tools, budgets, declared.FolderSpec.all():
        for spec in section.values():
            for queue in spec.queues or []:
                queue_named(queue, f"{spec.kind}s.{spec.name}")
    if taken := sorted(tools.keys() & registry.OWN_NAMES):
        raise Invalid(f"tools.{taken[0]}: Watchdesk has a tool of that name.")
    cast, prices = roles.cast(), declared.PriceSpec.all()
    for name, agent in declared.AgentSpec.all().items():
        if name not in roles.BUILT_IN and not agent.description:
            raise Invalid(
                f"agents.{name}: a specialist needs a description. The built-in agents are "
                f"{', '.join(roles.BUILT_IN)}."
            )
        if unknown := sorted(set(agent.tools or []) - tools.keys() - registry.OWN_NAMES):
            raise Invalid(f"agents.{name}.tools: there is no tool {unknown[0]!r}.")
        for other in agent.delegates or []:
            if other not in cast or not cast[other].description:
                raise Invalid(f"agents.{name}.delegates: there is no specialist {other!r}.")
    caps = [each.cost_a_day for each in budgets.values()] + [each.cost for each in cast.values()]
    if any(caps) and (unpriced := sorted({each.model for each in cast.values()} - prices.keys())):
        raise Invalid(f"prices: a cap on cost needs the price of {' and '.join(unpriced)}.")
