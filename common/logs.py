"""Logs on standard error: plain on a terminal, and otherwise one JSON object a line."""

import json
import logging
import logging.config
import os
import re
import sys
import threading
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from django.conf import settings

from common import secrets

logger = logging.getLogger("watchdesk")

CREDENTIAL = re.compile(r"\b(?:wd_|whsec_|sk-ant-|Bearer )[\w+/=.-]{16,}|(?<=://)[^/\s]*(?=@)")
PASSWORD_IN_URL = re.compile(r"://[^/:]*:([^/]+)@")
# Hiding a shorter value would garble ordinary words.
SHORTEST_SECRET = 8


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self.is_plain = sys.stderr.isatty()

    def format(self, record: logging.LogRecord) -> str:
        if self.is_plain:
            return redacted(super().format(record))
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": redacted(record.getMessage()),
        }
        if record.exc_info:
            line["exception"] = redacted(self.formatException(record.exc_info))
        return json.dumps(line)


def configure(config: dict[str, Any]) -> None:
    """Also takes in what Python would otherwise print by itself."""
    logging.config.dictConfig(config)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: _uncaught(error)
    threading.excepthook = lambda ended: _uncaught(ended.exc_value)


def redacted(text: str) -> str:
    """Libraries quote what they were given in their errors."""
    values = [settings.SECRET_KEY]
    for name, value in os.environ.items():
        if name in secrets.variables_read or name.endswith(
            ("_KEY", "_TOKEN", "_SECRET", "PASSWORD")
        ):
            values.append(value.strip())
        elif found := PASSWORD_IN_URL.search(value):
            values.append(unquote(found[1]))
    for value in [*values, settings.HEARTBEAT_URL]:
        if len(value) >= SHORTEST_SECRET:
            text = secrets.without(value, text)
    return CREDENTIAL.sub("[token]", text)


def _uncaught(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):
        logger.critical("An error was not caught.", exc_info=error)
