"""The scratch desk of a replay."""

import os

from watchdesk import environment
from watchdesk.base_settings import *  # noqa: F403

IS_SCRATCH = True
HOME = environment.home()
# Fixed, so that two runs draw the same audits. Nothing is served with it.
SECRET_KEY = "replay"
DATABASES = {"default": environment.sqlite(HOME / "replay.sqlite3")}
DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA synchronous=OFF; PRAGMA cache_size=-64000"
SEMANTIC_MODEL = os.environ.get("WATCHDESK_SEMANTIC_MODEL", "")
