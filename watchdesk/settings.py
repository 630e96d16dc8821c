"""A real desk. docs/configuration.md describes each variable."""

import os
from urllib.parse import urlsplit

from watchdesk import environment
from watchdesk.base_settings import *  # noqa: F403

HOME = environment.home()
SECRET_KEY = os.environ.get("WATCHDESK_SECRET_KEY") or environment.secret_key(HOME / "secret_key")
DATABASES = {
    "default": environment.postgresql(url)
    if (url := os.environ.get("DATABASE_URL"))
    else environment.sqlite(HOME / "watchdesk.sqlite3")
}
REDIS_URL = environment.redis_url()

PUBLIC_URL = environment.public_url()
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    # Sign-in is throttled by address, and behind the proxy everyone would otherwise share one.
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, urlsplit(PUBLIC_URL).netloc
    # Probes come past the proxy, and a sender may drop an alert that is answered with a redirect.
    SECURE_REDIRECT_EXEMPT = ["^healthz", "^metrics", "^api/", "^v2/"]
    SECURE_HSTS_SECONDS = 365 * 86_400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

MODEL_KEY = environment.model_key()
SEMANTIC_MODEL = os.environ.get("WATCHDESK_SEMANTIC_MODEL", "")
LINK_URL = PUBLIC_URL or LINK_URL  # noqa: F405
SMTP_URL = environment.smtp_url()
MAIL_FROM = os.environ.get("WATCHDESK_MAIL_FROM") or MAIL_FROM  # noqa: F405
HEARTBEAT_URL = os.environ.get("WATCHDESK_HEARTBEAT_URL", "")

LOGGING_CONFIG = "common.logs.configure"
METRICS_TOKEN = environment.metrics_token()
RETENTION_DAYS = environment.retention_days()
FORMER_TRAIL_KEYS = environment.former_trail_keys()

OIDC_ISSUER, OIDC_CLIENT_ID, OIDC_CLIENT_SECRET = environment.oidc()
OIDC_SCOPES = os.environ.get("WATCHDESK_OIDC_SCOPES") or OIDC_SCOPES  # noqa: F405
OIDC_GROUPS_CLAIM = os.environ.get("WATCHDESK_OIDC_GROUPS_CLAIM") or OIDC_GROUPS_CLAIM  # noqa: F405
OFFERED_CREDENTIALS = environment.offered_credentials()
