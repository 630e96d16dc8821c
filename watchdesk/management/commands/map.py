from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from agents.mapper import drafting, model_agent, samples
from agents.mapper.preview import preview
from agents.mapper.profile import profile
from agents.mapper.writing import as_yaml
from common.errors import Invalid
from triage.intake.records import open_text
from triage.models import Source
from watchdesk.management.base import DeskCommand, add_encoding, add_sheet, named

SHOWN = 10


class Command(DeskCommand):
    help = "Draft a mapping from a sample, and preview it. It puts nothing to use."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument("--mapping", type=Path, metavar="YAML", help="preview this one")
        mode.add_argument(
            "--model-for", metavar="SOURCE", help="also ask the model, as this source's queue"
        )
        parser.add_argument("--profile", action="store_true", help="also describe each field")
        add_encoding(parser)
        add_sheet(parser)

    def handle(self, *args: Any, file: Path, mapping: Path | None, **options: Any) -> None:
        source = named(Source, options["model_for"]) if options["model_for"] else None
        secrets = source.reader.secrets if source else frozenset()
        sample = samples.from_file(file, options["encoding"], options["sheet"], secrets)
        for each in profile(samples.objects(sample)).fields if options["profile"] else ():
            counts = f"{each.nulls} null, {len(each.distinct)} distinct"
            self.say(f"{each.path}: {each.type}, {counts}, {each.range}")
        if mapping:
            with open_text(mapping) as given:
                text = given.read()
        elif source and (text := self.by_model(source, sample)):
            self.stdout.write(text)
        else:
            draft = drafting.draft(sample)
            if not draft.choices:
                raise Invalid(draft.summary)
            self.stdout.write(text := as_yaml(draft))
            self.say(draft.summary)
        result, tell = preview(text, sample), self.stdout.write if mapping else self.say
        tell(str(result))
        for alert in result.alerts[:SHOWN]:
            when = f"{alert.occurred_at:%Y-%m-%d %H:%M:%S}" if alert.occurred_at else "no time"
            state = "resolved" if alert.is_resolved else "firing"
            names = [entity.value for entity in alert.entities]
            tell(f"  {when}  {alert.severity.label}  {state}  {alert.title!r}  {names}")
        for place, cause in result.misfits[:SHOWN]:
            tell(f"  Misfit, {place}: {cause}.")

    def by_model(self, source: Source, sample: samples.Sample) -> str:
        if not settings.MODEL_KEY:
            raise Invalid("--model-for needs ANTHROPIC_API_KEY.")
        if not source.queue.uses_model:
            raise Invalid(f"The queue {source.queue} sends nothing to a model.")
        self.writes = True
        if not (run := drafting.draft_for(source, sample, actor=None)[1]):
            return ""
        run = drafting.work_on(run)
        text = model_agent.written_by(run)
        said = "Written by a model" if text else "The model gave no mapping"
        self.say(f"{said}, in run {run.pk}. {run.summary or 'It took too long.'}")
        return text
