from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from agents.mapper import drafting, samples
from agents.mapper.preview import preview
from agents.mapper.profile import profile
from agents.mapper.writing import as_yaml
from common.errors import Invalid
from triage.intake.records import open_text
from watchdesk.management.base import DeskCommand, add_encoding, add_sheet

SHOWN = 10


class Command(DeskCommand):
    help = "Draft a mapping from a sample, and preview it. It changes nothing."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--mapping", type=Path, metavar="YAML", help="preview this one")
        parser.add_argument("--profile", action="store_true", help="also describe each field")
        add_encoding(parser)
        add_sheet(parser)

    def handle(self, *args: Any, file: Path, mapping: Path | None, **options: Any) -> None:
        sample = samples.from_file(file, options["encoding"], options["sheet"])
        for each in profile(samples.objects(sample)).fields if options["profile"] else ():
            counts = f"{each.nulls} null, {len(each.distinct)} distinct"
            self.say(f"{each.path}: {each.type}, {counts}, {each.range}")
        if mapping:
            with open_text(mapping) as given:
                text = given.read()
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
