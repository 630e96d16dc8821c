"""The demo's desk. Its database has a name of its own, so its sign-in can open no real one."""

from watchdesk import environment
from watchdesk.base_settings import *  # noqa: F403

DEMO = True
HOME = environment.home()
SECRET_KEY = environment.secret_key(HOME / "demo_secret_key")
DATABASES = {"default": environment.sqlite(HOME / "demo.sqlite3")}
ROOT_URLCONF = "watchdesk.demo.urls"
SESSION_COOKIE_NAME = "watchdesk_demo_session"
# The command takes it out of the environment, unless it is given --model.
MODEL_KEY = environment.model_key()
