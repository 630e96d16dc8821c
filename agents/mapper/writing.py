"""A draft as short YAML, with the evidence above each choice."""

import io
import textwrap

from ruamel.yaml import YAML

from agents.mapper.contract import MappingDraft
from triage.formats.language import TEXT_LIMIT


def as_yaml(draft: MappingDraft) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = TEXT_LIMIT
    yaml.indent(sequence=4, offset=2)
    for choice in draft.choices:
        # A sample's text must not be able to end the comment.
        words = "".join(each if each.isprintable() else " " for each in choice.evidence)
        for line in textwrap.wrap(f"{'CHECK: ' * choice.is_guess}{words}.", 66):
            text.write(f"# {line}\n")
        yaml.dump({choice.key: choice.value}, text)
        text.write("\n")
    return text.getvalue().removesuffix("\n")
