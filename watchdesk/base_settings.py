"""The settings that a real desk, the demo and the tests share."""

import os
from importlib.util import find_spec
from pathlib import Path

from django.utils.log import CallbackFilter

PACKAGE = Path(__file__).parent
# The wheel carries templates/, static/ and locale/ in the package; a checkout has them beside it.
ROOT = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
# For the API's docs. As an installed app, it would be imported by every command and worker.
NINJA = Path(str(getattr(find_spec("ninja"), "origin", ""))).parent

DEMO = False
PUBLIC_URL = ""
REDIS_URL = ""
SEMANTIC_MODEL = ""
MODEL_KEY = ""
SMTP_URL = ""
MAIL_FROM = "watchdesk@localhost"
HEARTBEAT_URL = ""
METRICS_TOKEN = ""
RETENTION_DAYS = 0
FORMER_TRAIL_KEYS: list[str] = []
OIDC_ISSUER = OIDC_CLIENT_ID = OIDC_CLIENT_SECRET = ""
OIDC_SCOPES = "openid profile email"
OIDC_GROUPS_CLAIM = "groups"
# The variables that may be named in the browser, each with the one address that may be sent it.
OFFERED_CREDENTIALS: dict[str, str] = {}
# Where links in notifications point. `up` sets the variable for its own processes.
LINK_URL = os.environ.get("WATCHDESK_LISTENING_AT", "http://127.0.0.1:8000")
CELERY_APP = "watchdesk.celery.app"

# No link that is sent anywhere is built from the Host header, and all data needs a credential.
# A check would only turn away senders that know the desk by another name, and they would not retry.
ALLOWED_HOSTS = ["*"]

INSTALLED_APPS = [
    "watchdesk",
    "console",
    "agents",
    "approvals",
    "triage",
    "accounts",
    "trail",
    "common",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "django_htmx",
    "guardian",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "console.zones.viewers_zone",
    "console.languages.viewers_language",
    "console.pages.RefusalMiddleware",
    "watchdesk.api.WrongMethodMiddleware",
]
ROOT_URLCONF = "watchdesk.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ROOT / "templates", NINJA / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "console.templatetags.console",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.i18n",
                "console.templatetags.remembering",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "console.navigation.navigation",
                "console.mailed_links.ways_in",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ROOT / "static", NINJA / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "accounts.backends.PeopleOnlyBackend",
    "guardian.backends.ObjectPermissionBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator", "OPTIONS": options}
    for name, options in [("MinimumLength", {"min_length": 12}), ("CommonPassword", {})]
]
ANONYMOUS_USER_NAME = None
GUARDIAN_MONKEY_PATCH_USER = False
LOGIN_URL = LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_ADAPTER = "accounts.adapter.Adapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_RATE_LIMITS = {"reset_password": "10/m/ip,3/h/key"}
SOCIALACCOUNT_ADAPTER = "watchdesk.sso.adapter.Adapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Watchdesk"
MFA_TOTP_TOLERANCE = 1
# Sign-in's throttles and spent codes must hold across processes.
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "cache"}
}
LOGIN_REDIRECT_URL = "home"
# Cookies ignore ports, so the names must differ from those of other apps on the same host.
SESSION_COOKIE_NAME = "watchdesk_session"
SESSION_ENGINE = "accounts.sessions"
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
SECURE_CSP = {
    "default-src": ["'self'"],
    "img-src": ["'self'", "data:"],
    "base-uri": ["'none'"],
    "form-action": ["'self'"],
    "frame-ancestors": ["'none'"],
}

DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 1024 * 1024
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("pt-br", "Português (Brasil)")]
LOCALE_PATHS = [ROOT / "locale"]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"lines": {"()": "common.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "lines"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # A refusal is no fault of ours, and the path of a sign-in link is a credential.
    "filters": {"crashes": {"()": CallbackFilter, "callback": lambda record: record.exc_info}},
    "loggers": {
        "django.request": {"level": "ERROR", "filters": ["crashes"]},
        "django.security.csrf": {"level": "ERROR"},
        # It would log the URLs of services, which are credentials.
        "apprise": {"level": "CRITICAL"},
    },
}
