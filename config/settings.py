"""Django's settings. Operators set environment variables, which docs/operators/settings.md lists."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from config.environment import data_directory, mail_settings, read_environment, stored_secret_key
from config.languages import languages_in

env = read_environment()

BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = data_directory()
SECRET_KEY = env.str("COMPOSER_SECRET_KEY", "") or stored_secret_key()
DEBUG = False

# The product

COMPOSER_PUBLIC_URL = env.str("COMPOSER_PUBLIC_URL", "").rstrip("/")
COMPOSER_CHECKPOINTS = env.str("COMPOSER_CHECKPOINTS", "on").lower() != "off"
COMPOSER_ALLOWED_CALLBACK_HOSTS = env.list("COMPOSER_ALLOWED_CALLBACK_HOSTS", default=[])
COMPOSER_WORKFLOWS_DIR = env.str("COMPOSER_WORKFLOWS_DIR", "")
COMPOSER_UNDO_DAYS = env.int("COMPOSER_UNDO_DAYS", 30)
COMPOSER_METRICS_TOKEN = env.str("COMPOSER_METRICS_TOKEN", "")
COMPOSER_THREADS = env.int("COMPOSER_THREADS", 8)
COMPOSER_SOCKETS_PER_USER = env.int("COMPOSER_SOCKETS_PER_USER", 2_000)
COMPOSER_REQUESTS_PER_MINUTE = env.int("COMPOSER_REQUESTS_PER_MINUTE", 60_000)

# Applications

INSTALLED_APPS = [
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.postgres",
    "channels",
    "django_htmx",
    "django_rq",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "chatrooms.core",
    "chatrooms.jobs",
    "chatrooms.tables",
    "chatrooms.tables.writes",
    "chatrooms.tables.transfer",
    "chatrooms.tables.saved_views",
    "chatrooms.timeline",
    "chatrooms.identity",
    "commands",
    "commands.automation",
    "commands.automation.endpoints",
    "commands.automation.oauth",
    "commands.plans",
    "commands.dashboards",
    "composer.llm",
    "composer.workflows",
    "composer",
    "config",
]
# The API takes bearer tokens and answers JSON, so its routes skip these. All other middleware runs on every route.
PAGE_ONLY_MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "config.operations.admin_language.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "chatrooms.core.web.pages.security.content_security_policy",
]
MIDDLEWARE = ["django.middleware.security.SecurityMiddleware", *PAGE_ONLY_MIDDLEWARE]
ROOT_URLCONF = "config.urls"
ASGI_APPLICATION = "config.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.l10n",
                "django.templatetags.static",
                "chatrooms.core.web.pages.tags",
            ],
        },
    },
]
CSRF_FAILURE_VIEW = "chatrooms.core.web.pages.refusals.csrf_failure"
UNFOLD = {
    "SITE_TITLE": "Command Composer",
    "SITE_HEADER": "Command Composer",
    "SITE_SYMBOL": "bolt",
    "STYLES": ["/static/config/admin.css"],
    "COLORS": {"primary": {"500": "#6d70e8", "600": "#4f52d6", "700": "#4144b8"}},
    "SIDEBAR": {"navigation": "config.operations.admin_menu.navigation"},
    "DASHBOARD_CALLBACK": "config.operations.admin_menu.first_page",
}

# PostgreSQL and Redis

# With no address given, never fall back on whichever servers this machine happens to run.
_NOWHERE = quote(str(DATA_DIR / "not-running"))
DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url("DATABASE_URL", f"postgresql:///postgres?host={_NOWHERE}")
}
DATABASES["default"]["ENGINE"] = "chatrooms.core.postgresql"
DATABASES["default"]["OPTIONS"] = {
    # By default, a thread would wait two hours for a server that has vanished.
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
    **DATABASES["default"].get("OPTIONS", {}),
    "pool": {
        "min_size": 1,
        "max_size": 2 * COMPOSER_THREADS + 4,
        "timeout": 10,
        # The pool closes only one unused connection in each such period, however many a burst has left.
        "max_idle": 5,
        "reconnect_timeout": 5,
    },
    # Only statements that ask for it are prepared: Django binds its own parameters on the client.
    "prepare_threshold": 5,
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.str("REDIS_URL", f"unix://{_NOWHERE}")
RQ_QUEUES = {"default": {"URL": REDIS_URL, "SERIALIZER": "rq.serializers.JSONSerializer"}}
CHANNEL_LAYERS = {"default": {"BACKEND": "chatrooms.jobs.layer.ChannelLayer", "CONFIG": {"address": REDIS_URL}}}

# People

AUTH_USER_MODEL = "core.User"
AUTHENTICATION_BACKENDS = ["chatrooms.core.auth.sign_in.LimitedPasswordBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator",
        "OPTIONS": {"user_attributes": ["username", "display_name"]},
    },
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 3600
SIMPLE_JWT = {
    "ACCESS_TOKEN_LIFETIME": timedelta(hours=1),
    "REFRESH_TOKEN_LIFETIME": timedelta(days=14),
    "CHECK_REVOKE_TOKEN": True,
}

# Email

COMPOSER_EMAIL_FROM = DEFAULT_FROM_EMAIL = env.str("COMPOSER_EMAIL_FROM", "")
EMAIL_URL = env.str("EMAIL_URL", "")
COMPOSER_MAILS_PER_HOUR = max(1, env.int("COMPOSER_MAILS_PER_HOUR", 200))
EMAIL_TIMEOUT = 20
if EMAIL_URL:
    vars().update(mail_settings(EMAIL_URL))

# REST

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["chatrooms.core.web.policies.authentication.BearerAuthentication"],
    "DEFAULT_THROTTLE_CLASSES": ["chatrooms.core.web.policies.throttles.RequestRateThrottle"],
    "DEFAULT_PERMISSION_CLASSES": [
        "chatrooms.core.web.policies.permissions.HasAcceptedCredential",
        "chatrooms.core.web.policies.permissions.HasActiveAccount",
        "chatrooms.core.web.policies.permissions.KeyAllowsMethod",
    ],
    "DEFAULT_PARSER_CLASSES": [
        "chatrooms.core.web.policies.parsers.ExactJsonParser",
        "rest_framework.parsers.MultiPartParser",
        "rest_framework.parsers.FormParser",
        "chatrooms.core.web.policies.parsers.IgnoredBodyParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["chatrooms.core.web.policies.renderers.ExactJsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "chatrooms.core.web.policies.negotiation.OperationNegotiation",
    "EXCEPTION_HANDLER": "chatrooms.core.web.policies.exceptions.exception_handler",
    "DEFAULT_SCHEMA_CLASS": "config.operations.api_schema.OperationSchema",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "OAS_VERSION": "3.1.0",
    "TITLE": "Command Composer",
    "VERSION": "1",
    "DESCRIPTION": (
        "Sign in with `POST /public/auth/token`, or make a key with `POST /private/api-keys`. "
        "Send either as `Authorization: Bearer …`, which **Authorize** does on this page."
    ),
    "SORT_OPERATION_PARAMETERS": False,
    "POSTPROCESSING_HOOKS": ["config.operations.api_schema.add_shared_parts"],
}
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20
# Each cell of a list in a command's form is a field.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
LARGEST_UPLOAD_BYTES = 512 * 2**20
LARGEST_FRAME_BYTES = 16 * 2**20

# Language and time

LANGUAGE_CODE = "en"
LANGUAGES = languages_in(BASE_DIR / "config" / "locale")
LOCALE_PATHS = sorted((BASE_DIR / "config" / "locale").glob("*/"))
FORMAT_MODULE_PATH = "config.formats"
TIME_ZONE = "UTC"
USE_TZ = True

# Files

STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = DATA_DIR / "attachments"
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "chatrooms.core.storage.files.DiskStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket := env.str("COMPOSER_S3_BUCKET", ""):
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": _bucket,
            "endpoint_url": env.str("COMPOSER_S3_ENDPOINT_URL", None),
            "location": "attachments",
            "max_memory_size": 4 * 2**20,
        },
    }

# Logs

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "chatrooms.core.logs.JsonFormatter", "error_text": env.bool("COMPOSER_LOG_ERROR_TEXT", False)}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    # Libraries stay at WARNING: below that, HTTP clients log URLs, which can hold secrets.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        **{
            package: {"level": env.str("COMPOSER_LOG_LEVEL", "INFO").upper()}
            for package in ("chatrooms", "commands", "composer", "config")
        },
    },
}

# Hosts and TLS

_public = urlsplit(COMPOSER_PUBLIC_URL)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *([_public.hostname] if _public.hostname else [])]
CSRF_TRUSTED_ORIGINS = [COMPOSER_PUBLIC_URL] if COMPOSER_PUBLIC_URL else []
if _public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Subdomains and browsers' preload lists are for the domain's owner to decide, and are hard to take back.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
