from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from common.errors import Invalid


def load(text: str, name: object) -> object:
    """YAML 1.2, in which `no` is a name and a repeated key is an error."""
    try:
        return YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise Invalid(f"{name} is not valid YAML: {line}{error.problem}.") from error
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise Invalid(f"{name} is not valid YAML: {' '.join(str(error).split())}.") from error
