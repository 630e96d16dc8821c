import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from common import yaml_text
from common.errors import Invalid
from common.specs import explain
from triage.intake.items import BadRecord, Parsed
from triage.intake.records import file_records, open_text
from watchdesk.config.schema import AssetSpec, Config

ERRORS_SHOWN = 20


def read_config(path: Path, encoding: str | None = None) -> Config:
    with open_text(path, encoding) as file:
        document = yaml_text.load(file.read(), path)
    if not isinstance(document, dict):
        raise Invalid(f"{path} must have one or more of: {', '.join(Config.model_fields)}.")
    try:
        return Config.model_validate(document)
    except ValidationError as error:
        faults = explain({**each, "loc": _named(each["loc"], document)} for each in error.errors())
        raise Invalid("\n  ".join([f"{path} is not valid:", *faults[:ERRORS_SHOWN]])) from error


def read_assets(
    path: Path, encoding: str | None = None, sheet: str | None = None
) -> list[AssetSpec]:
    assets: dict[str, AssetSpec] = {}
    for row in file_records(path, frozenset({"name"}), encoding, sheet):
        asset = _asset(row, f"{path}: {row.place}")
        if assets.setdefault(asset.name, asset) != asset:
            raise Invalid(f"{path}: {row.place}: {asset.name} is there twice, differently.")
    return list(assets.values())


def _asset(item: Parsed | BadRecord, place: str) -> AssetSpec:
    if isinstance(item, BadRecord):
        raise Invalid(f"{place}: {item.cause}.")
    if item.oddity or not isinstance(item.value, dict):
        raise Invalid(f"{place}: {item.oddity or 'an asset must be a JSON object.'}")
    row = {name.strip().lower(): _cell(value) for name, value in item.value.items()}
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


def _cell(value: object) -> str:
    return " ".join(str(each) for each in (value if isinstance(value, list) else [value]) if each)


def _named(location: tuple[int | str, ...], document: dict[str, Any]) -> tuple[int | str, ...]:
    """`users.3.groups` as `users.ana.groups`."""
    if len(location) < 2 or not isinstance(index := location[1], int):
        return location
    item = document[str(location[0])][index]
    name = item.get("name") if isinstance(item, dict) else None
    return (location[0], str(name or f"item {index + 1}"), *location[2:])
