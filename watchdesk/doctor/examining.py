"""Runs the checks in order, leaving out those that an earlier fault makes impossible."""

import os
from argparse import ArgumentParser
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import django
from django.db import DatabaseError

from common.errors import Refusal
from common.logs import redacted
from common.text import count
from watchdesk import environment
from watchdesk.doctor import machine
from watchdesk.doctor.results import Result, cause, fault


def main(arguments: list[str]) -> None:
    about = "Check the set-up, and say how to mend each fault. It changes nothing."
    ArgumentParser("watchdesk doctor", description=about).parse_args(arguments)
    home, faults = environment.home_path(), 0
    _load_settings(home)
    for result in examine(home):
        print(redacted(str(result)), flush=True)
        faults += result.level == "FAULT"
    if faults:
        raise Refusal(f"Found {count(faults, 'fault')}.")


def examine(home: Path) -> Iterator[Result]:
    from watchdesk.doctor import desk

    yield from machine.home(home)
    yield from machine.redis()
    yield from machine.address()
    try:
        yield (schema := desk.schema())
        if schema.level == "ok":
            for check in desk.CHECKS:
                yield from check()
    except DatabaseError as error:
        yield fault(
            f"The database cannot be used: {cause(error)}.",
            "Start it, or correct DATABASE_URL. If it is damaged, `watchdesk restore` a backup.",
        )


def _load_settings(home: Path) -> None:
    """They make a home and a key where there is none, so they are given a scratch one."""
    with TemporaryDirectory() as scratch:
        os.environ["WATCHDESK_HOME"] = scratch
        loaded: Any = import_module("watchdesk.settings")
    os.environ["WATCHDESK_HOME"], loaded.HOME = str(home), home
    if os.access(home / "secret_key", os.R_OK) and not os.environ.get("WATCHDESK_SECRET_KEY"):
        loaded.SECRET_KEY = environment.secret_key(home / "secret_key")
    database = loaded.DATABASES["default"]
    if isinstance(database["NAME"], Path):
        database["NAME"] = home / database["NAME"].name
    django.setup()
