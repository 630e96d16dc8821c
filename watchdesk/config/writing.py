"""The desk as a config file again."""

import io

from ruamel.yaml import YAML

from triage import lifecycle
from watchdesk.config.catalog import SECTIONS
from watchdesk.config.sections import given


def whole_config() -> str:
    """Applying it with `--prune` changes nothing."""
    # The lock that `apply` holds, so that this is never half of one change.
    with lifecycle.changing_cases():
        current = {key: section.current() for key, section in SECTIONS.items()}
    return as_yaml(
        {
            key: [given(spec) for spec in sorted(specs, key=lambda spec: spec.name)]
            for key, specs in current.items()
            if specs
        }
    )


def as_yaml(value: object) -> str:
    # The round-trip writer keeps the order of keys, which is that of an action's arguments.
    yaml, text = YAML(pure=True), io.StringIO()
    yaml.width = 100_000
    yaml.dump(value, text)
    return text.getvalue().removesuffix("...\n")
