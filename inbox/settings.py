"""Django's settings. Operators set only the variables listed in docs/reference/settings.md."""

from datetime import timedelta
from pathlib import Path

from inbox import environment, mail, slack_settings
from inbox.accounts.sso import configuration as sso
from reviewqueue.lib.jsontext import MAX_BYTES

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a clone has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

DATA_DIR = environment.data_dir()
PUBLIC_URL = environment.public_url()
SECRET_KEY = environment.key("SECRET_KEY", DATA_DIR / "secret.key")
ENCRYPTION_KEY = environment.key("ENCRYPTION_KEY", DATA_DIR / "encryption.key")
METRICS_TOKEN = environment.secret("METRICS_TOKEN")
TRUSTED_PROXIES = environment.trusted_proxies()
OIDC = sso.read()
DEBUG = False

_mail = mail.read()
EMAIL_HOST, EMAIL_PORT = _mail.host, _mail.port
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _mail.user, _mail.password
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.starts_tls, _mail.is_tls
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = _mail.sender

_slack = slack_settings.read()
SLACK_API_URL = _slack.api_url
SLACK_BOT_TOKEN, SLACK_APP_TOKEN = _slack.bot_token, _slack.app_token

DATABASES = {"default": environment.database(environment.secret("DATABASE_URL"), DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "inbox.accounts",
    "reviewqueue",
]

MIDDLEWARE = [
    "inbox.middleware.front_door",
    "inbox.middleware.Compression",
    "django.middleware.security.SecurityMiddleware",
    "inbox.middleware.security_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "reviewqueue.web.failures.Failures",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "inbox.urls"
FORM_RENDERER = "django.forms.renderers.DjangoTemplates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.static",
                "reviewqueue.web.tags",
                "reviewqueue.web.argument_tags",
                "reviewqueue.web.privacy_tags",
                "reviewqueue.web.reason_tags",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
STORAGES = {"staticfiles": {"BACKEND": "inbox.assets.VersionedNames"}}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "inbox.accounts.sessions.Backend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword", "UserAttributeSimilarity")
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "queue"

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=5)
# By the pair, so that a stranger's guesses cannot lock a reviewer out from elsewhere.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "inbox.accounts.throttle.username"
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_VERBOSE = False

ALLOWED_HOSTS = environment.allowed_hosts(PUBLIC_URL)
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
CSRF_FAILURE_VIEW = "reviewqueue.web.failures.csrf_failed"
CSRF_COOKIE_NAME = "review_inbox_csrf"
SESSION_ENGINE = "inbox.accounts.sessions"
SESSION_COOKIE_NAME = "review_inbox_session"
CSRF_COOKIE_HTTPONLY = True
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SESSION_COOKIE_SECURE else 0
SILENCED_SYSTEM_CHECKS = [
    # HSTS for subdomains, and preloading, bind hosts that are not ours. Their owner chooses that.
    "security.W005",
    "security.W021",
    # The proxy redirects to HTTPS. Behind it, agents on the same network may use plain HTTP.
    "security.W008",
]
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_BYTES
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000

USE_I18N = False
# False runs every query of the queries.py modules through the plain ORM.
COMPILE_QUERIES = True

TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "inbox.logs.WithoutContents"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "reviewqueue": {
            "level": environment.one_of("LOG_LEVEL", ("info", "warning", "error"), "info").upper()
        },
        "django": {"handlers": [], "level": "ERROR"},
        # These name what was typed into the sign-in form, or repeat what the worker reports.
        "axes": {"level": "ERROR"},
        "psycopg.pool": {"level": "ERROR"},
    },
}

environment.refuse_misspelt()  # Last, once every name has been read.
