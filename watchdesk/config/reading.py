import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from common.errors import Invalid
from common.specs import explain
from triage.intake.records import open_text, table
from watchdesk.config.schema import AssetSpec, Config

ERRORS_SHOWN = 20


def read_yaml(text: str, what: object) -> Any:
    try:
        # YAML 1.2, in which `no` is a name and a repeated key is an error.
        return YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise Invalid(f"{what} is not valid YAML: {line}{error.problem}.") from error
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise Invalid(f"{what} is not valid YAML: {' '.join(str(error).split())}.") from error


def read_config(path: Path, encoding: str | None = None) -> Config:
    with open_text(path, encoding) as file:
        document = read_yaml(file.read(), path)
    if not isinstance(document, dict):
        raise Invalid(f"{path} must have one or more of: {', '.join(Config.model_fields)}.")
    try:
        return Config.model_validate(document)
    except ValidationError as error:
        faults = explain({**each, "loc": _named(each["loc"], document)} for each in error.errors())
        raise Invalid("\n  ".join([f"{path} is not valid:", *faults[:ERRORS_SHOWN]])) from error


def read_assets(path: Path, encoding: str | None = None) -> list[AssetSpec]:
    assets: dict[str, AssetSpec] = {}
    with open_text(path, encoding) as file:
        for row in table(enumerate(file, start=1), "name"):
            asset = _asset(row.value, f"{path}: {row.place}", row.oddity)
            if assets.setdefault(asset.name, asset) != asset:
                raise Invalid(f"{path}: {row.place}: {asset.name} is there twice, differently.")
    return list(assets.values())


def _asset(row: Any, place: str, oddity: str) -> AssetSpec:
    if oddity:
        raise Invalid(f"{place}: {oddity}")
    # Under another heading, every critical asset would silently count as medium.
    if "criticality" not in row:
        raise Invalid(f"{place} has no criticality. Give the table a column of that name.")
    given = {
        name: row[name] for name in ("name", "criticality", "owner") if row.get(name, "").strip()
    }
    aliases = re.findall(r"[^\s,;|]+", f"{row.get('aliases', '')} {row.get('ip', '')}")
    try:
        return AssetSpec.model_validate(given | {"aliases": aliases})
    except ValidationError as error:
        raise Invalid(f"{place}: {explain(error.errors())[0]}.") from error


def _named(location: tuple[int | str, ...], document: dict[str, Any]) -> tuple[int | str, ...]:
    """`users.3.groups` as `users.ana.groups`."""
    if len(location) < 2 or not isinstance(index := location[1], int):
        return location
    item = document[str(location[0])][index]
    name = item.get("name") if isinstance(item, dict) else None
    return (location[0], str(name or f"item {index + 1}"), *location[2:])
