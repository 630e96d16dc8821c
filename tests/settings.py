"""The tests never read DATABASE_URL or REDIS_URL, which may name a real desk."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from watchdesk import environment
from watchdesk.base_settings import *  # noqa: F403

for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OTEL_"))]:
    del os.environ[name]

HOME = Path(tempfile.mkdtemp(prefix="watchdesk-tests-"))
atexit.register(shutil.rmtree, HOME, ignore_errors=True)
SECRET_KEY = "for tests only"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True

if url := os.environ.get("TEST_DATABASE_URL"):
    database = environment.postgresql(url) | {"TEST": {"NAME": f"watchdesk_test_{os.getpid()}"}}
else:
    # On disk, so that threads race for it as processes do.
    database = environment.sqlite(HOME / "unused.sqlite3") | {"TEST": {"NAME": HOME / "test.db"}}
    database["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
DATABASES = {"default": database}
