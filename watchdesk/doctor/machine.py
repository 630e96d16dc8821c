"""The checks that need no database."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from watchdesk.doctor.results import Result, cause, fault, note, ok

LEAST_FREE_MB = 200
# As Django's deployment check has it.
SHORTEST_KEY = 50


def home(path: Path) -> Iterator[Result]:
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        remedy = "Run as its owner, or set WATCHDESK_HOME to a folder of your own."
        yield fault(f"{nearest} is not a folder that this user can write to.", remedy)
        return
    if nearest != path:
        yield note(f"There is no home folder at {path} yet.", "Any other command makes it.")
    elif path.stat().st_mode & 0o077:
        yield fault(f"Other users can open {path}.", f"Run: chmod -R go= {path}")
    else:
        yield ok(f"The home folder is {path}, and private.")
    free = shutil.disk_usage(nearest).free // 2**20
    if free < LEAST_FREE_MB:
        yield fault(f"Only {free} MB are free there.", "Make room: a full disk stops intake.")
    else:
        yield ok(f"{free:,} MB are free there.")
    if len(settings.SECRET_KEY) < SHORTEST_KEY:
        remedy = f"Use {SHORTEST_KEY} random characters. docs/trail.md says how to change it."
        yield fault("The secret key is short, and the trail's key is made from it.", remedy)


def redis() -> Iterator[Result]:
    if not settings.REDIS_URL:
        return
    from redis import Redis, RedisError

    try:
        with Redis.from_url(
            settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=2
        ) as client:
            client.ping()
    except (RedisError, ValueError) as error:
        remedy = "Start it, or correct REDIS_URL. Meanwhile work goes on, more slowly."
        yield fault(f"Redis cannot be used: {cause(error)}.", remedy)
    else:
        yield ok("Redis answers.")


def address() -> Iterator[Result]:
    if settings.PUBLIC_URL.startswith("https://"):
        yield ok(f"People reach the desk at {settings.PUBLIC_URL}.")
    else:
        yield note(
            "The desk has no https:// address.",
            "For other machines to use it, put a TLS proxy in front and set WATCHDESK_PUBLIC_URL.",
        )
