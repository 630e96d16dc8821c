from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from pydantic import ValidationError

from agents import evaluation, roles
from agents.declared import AgentSpec
from common.errors import Invalid, Refusal
from common.specs import explain
from triage.models import Queue
from watchdesk.management.base import DeskCommand, named, progress_bar


class Command(DeskCommand):
    help = "Score a model agent on cases that people have answered. It calls the model, and costs."

    def add_arguments(self, parser: CommandParser) -> None:
        choices = ["investigator", "lead", "second-opinion"]
        parser.add_argument("agent", nargs="?", choices=choices, default=choices[0])
        parser.add_argument("--queue", metavar="NAME", help="default: all that use the model")
        parser.add_argument("--limit", type=int, default=40, help="cases; default: 40")
        parser.add_argument("--model", help="try this one in place of the agent's own")
        parser.add_argument(
            "--instructions", type=Path, metavar="FILE", help="try these in place of the config's"
        )

    def handle(self, *args: Any, agent: str, limit: int, **options: Any) -> None:
        if not settings.MODEL_KEY:
            raise Refusal("An evaluation calls the model, so it needs ANTHROPIC_API_KEY.")
        queues = [named(Queue, options["queue"])] if options["queue"] else Queue.objects.all()
        cases = evaluation.sample(agent, [q for q in queues if q.uses_model], max(0, limit))
        if not cases:
            raise Refusal("No case that may be sent to a model has a person's answer yet.")
        role = roles.changed(roles.BUILT_IN[agent], self.spec(agent, options))
        cast = roles.cast()
        cast[agent] = replace(role, delegates=cast[agent].delegates)
        with progress_bar("Evaluating", len(cases)) as advance:
            trials = evaluation.run_all(agent, cases, cast, advance)
        self.stdout.write("\n".join([f"{agent}, as {role.edition}", *evaluation.report(trials)]))

    def spec(self, agent: str, options: dict[str, Any]) -> AgentSpec:
        given = dict(AgentSpec.all().get(agent) or AgentSpec(name=agent))
        given["model"] = options["model"] or given["model"]
        try:
            if path := options["instructions"]:
                given["instructions"] = path.read_text(encoding="utf-8-sig")
            return AgentSpec(**given)
        except (OSError, UnicodeError) as error:
            raise Invalid(f"--instructions cannot be read as UTF-8 text: {error}.") from error
        except ValidationError as error:
            raise Invalid(f"--{explain(error.errors())[0]}.") from error
