"""Settings. Each one that an operator may change is read from the environment, and has a safe default."""

import re
import ssl
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click
import django_stubs_ext
from csp.constants import NONE, SELF
from django.contrib.messages import constants as messages
from django.http.request import split_domain_port
from environ import Env

from casemanager.data_folder import keep_temporary_files_in, open_data_folder, stored_secret_key
from casemanager.operations.database_settings import database_settings
from core.environment import POSITIVE_INT, default_currency, default_date_order, default_time_zone, env_var, one_of
from core.errors import InputError

django_stubs_ext.monkeypatch()

# The install

DATA_DIR = open_data_folder()
keep_temporary_files_in(DATA_DIR)
SECRET_KEY = env_var("CASEMANAGER_SECRET_KEY") or stored_secret_key(DATA_DIR)
SECRET_KEY_FALLBACKS = env_var("CASEMANAGER_OLD_SECRET_KEYS").split()
DEBUG = env_var("CASEMANAGER_DEBUG", False, click.BOOL)
TIME_ZONE = default_time_zone()
LANGUAGE_CODE = "en-au"
CURRENCY = default_currency()
DATE_ORDER = default_date_order()
DEVICE = env_var("CASEMANAGER_DEVICE", "cpu")
PRIVACY_BUDGET = env_var("CASEMANAGER_PRIVACY_BUDGET", 10.0, click.FloatRange(0, 100))

# Its address. One that starts with https turns on everything that a site behind a TLS proxy needs.

SITE_URL = env_var("CASEMANAGER_URL").rstrip("/").lower()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env_var("CASEMANAGER_HOSTS").replace(",", " ").split()]
if SITE_URL:
    if not SITE_URL.startswith(("http://", "https://")) or urlsplit(SITE_URL).path:
        raise InputError("CASEMANAGER_URL must be an address with no path, such as https://cases.example.com.")
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(SITE_URL).netloc)[0])
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
USES_TLS = SITE_URL.startswith("https://")
ALLAUTH_TRUSTED_PROXY_COUNT = env_var("CASEMANAGER_PROXIES", int(USES_TLS), click.IntRange(min=0))
if USES_TLS:
    # The proxy must overwrite this header, and be the only way in.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SESSION_COOKIE_NAME = "__Host-sessionid"

# The site

# Higher layers come first.
INSTALLED_APPS = [
    "casemanager.demo",
    "casemanager.operations",
    "casemanager.privacy",
    "casemanager.challengers",
    "casemanager.governance",
    "casemanager.users",
    "lending.reports",
    "lending.monitoring",
    "lending.offers",
    "lending.webhooks",
    "lending.intake",
    "lending.cases",
    "lending.policy",
    "explanations",
    "transactions.imports",
    "transactions.review",
    "transactions.alerts",
    "transactions.trials",
    "transactions.learning",
    "transactions.enrichment",
    "transactions.ledger",
    "core.notifications",
    "core.submissions",
    "core.jobs",
    "core.web",
    "core.audit",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_filters",
    "django_htmx",
    "django_tables2",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "knox",
    "rest_framework",
]
MIDDLEWARE = [
    "casemanager.operations.middleware.RequestLogMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "core.submissions.middleware.StoreResponseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "casemanager.operations.middleware.SlashMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "casemanager.operations.middleware.StorageErrorMiddleware",
    "casemanager.users.middleware.LoginRulesMiddleware",
    "casemanager.operations.starting.WaitForInstallMiddleware",
    # These two come before the CSRF check, which reads the whole body, so that an anonymous user cannot fill the disk.
    "core.access.guards.DenyByDefaultMiddleware",
    "casemanager.operations.request_limits.RequestLimitsMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "core.submissions.middleware.ActOnceMiddleware",
    "core.web.errors.InputErrorMiddleware",
]
ROOT_URLCONF = "casemanager.urls"
WSGI_APPLICATION = "casemanager.wsgi.application"

# A wheel carries templates/ and static/ inside the package, and a checkout has them beside it.
PACKAGE = Path(__file__).resolve().parent
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "casemanager.navigation.navigation",
                "core.notifications.context_processors.unread_notices",
            ],
            "builtins": ["core.web.templatetags.web", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]
FORM_RENDERER = "core.web.forms.Renderer"
MESSAGE_TAGS = {messages.SUCCESS: "good", messages.WARNING: "warn", messages.ERROR: "bad"}
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
DJANGO_TABLES2_TEMPLATE = "partials/table.html"
FILTERS_EMPTY_CHOICE_LABEL = "Any"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600

# Storage

DATABASES = {"default": database_settings(env_var("DATABASE_URL"), DATA_DIR)}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # Not in the database, where it would wait behind an import for the one writer's lock.
    SHARED_CACHE = {"BACKEND": "casemanager.operations.storage.FolderCache", "LOCATION": DATA_DIR / "cache"}
else:
    SHARED_CACHE = {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "casemanager_cache"}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# Login limits count in the default cache, so every web process shares it, and it does not need Redis to be up.
CACHES = {
    "default": SHARED_CACHE | {"OPTIONS": {"MAX_ENTRIES": 20_000}},
    "process": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}
MEDIA_ROOT = DATA_DIR / "files"
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "casemanager.operations.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if bucket := env_var("CASEMANAGER_S3_BUCKET"):
    # boto3 reads its own variables for the keys and the region.
    STORAGES["default"] = {
        "BACKEND": "casemanager.operations.s3_storage.BucketStorage",
        "OPTIONS": {
            "bucket_name": bucket,
            "location": env_var("CASEMANAGER_S3_PREFIX"),
            "endpoint_url": env_var("CASEMANAGER_S3_ENDPOINT") or None,
            "max_memory_size": 16 * 2**20,
        },
    }
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 300  # As many as a pack may hold.
LARGEST_UPLOAD_BYTES = env_var("CASEMANAGER_UPLOAD_MB", 4096, POSITIVE_INT) * 2**20

# Mail. Without a server, none is sent.

EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
if mail_url := env_var("CASEMANAGER_EMAIL_URL"):
    if urlsplit(mail_url).scheme not in Env.EMAIL_SCHEMES:
        raise InputError("CASEMANAGER_EMAIL_URL must be like smtp+tls://user:password@host:587.")
    globals().update(Env.email_url_config(mail_url))
    sender = f"casemanager@{urlsplit(SITE_URL).hostname or 'localhost'}"
    DEFAULT_FROM_EMAIL = env_var("CASEMANAGER_EMAIL_FROM", sender)
EMAIL_TIMEOUT = 10

# The watched mailbox. It logs in with the password in its URL, or else with an OAuth client's token.

IMAP_URL = env_var("CASEMANAGER_IMAP_URL")
imap_client = ("CASEMANAGER_IMAP_TOKEN_URL", "CASEMANAGER_IMAP_CLIENT_ID", "CASEMANAGER_IMAP_CLIENT_SECRET")
uses_oauth = any(map(env_var, imap_client))
IMAP_TOKEN_URL, IMAP_CLIENT_ID, IMAP_CLIENT_SECRET = (env_var(name, None if uses_oauth else "") for name in imap_client)
IMAP_SCOPE = env_var("CASEMANAGER_IMAP_SCOPE", "https://outlook.office365.com/.default")
if uses_oauth and not re.fullmatch(r"https://[A-Za-z0-9.-]+(:\d{1,5})?(/[!-~]*)?", IMAP_TOKEN_URL):
    raise InputError("CASEMANAGER_IMAP_TOKEN_URL must be like https://host/TENANT/oauth2/v2.0/token.")
imap_login, example = ("[^/?#:]+", "user") if uses_oauth else ("[^/?#:]+:[^/?#]+", "user:password")
if IMAP_URL and not re.fullmatch(rf"imaps://{imap_login}@[^/?#:@]+(:\d{{1,5}})?(/[^?#]*)?", IMAP_URL):
    raise InputError(f"CASEMANAGER_IMAP_URL must be like imaps://{example}@host/INBOX, with any / ? # : encoded.")

# The names, addresses and networks that a webhook may reach although they are not public.

WEBHOOK_HOSTS = env_var("CASEMANAGER_WEBHOOK_HOSTS").lower().replace(",", " ").split()

# Logins

AUTHENTICATION_BACKENDS = [
    "allauth.account.auth_backends.AuthenticationBackend",
    "core.access.roles.RoleBackend",
]
AUTH_PASSWORD_VALIDATORS: list[dict[str, Any]] = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "casemanager.users.passwords.DifferentPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "casemanager.users.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = False
# A whole office may share one address, so only failures count. users/login_limits.py says which limits apply.
ACCOUNT_RATE_LIMITS = {
    "login": None,
    "login_failed": "5/5m/key",
    "login_failed_from_address": "60/m/ip",
    "login_failed_from_anywhere": "100/h/key",
}
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
SESSION_COOKIE_AGE = env_var("CASEMANAGER_IDLE_MINUTES", 30, POSITIVE_INT) * 60
LONGEST_LOGIN = timedelta(hours=env_var("CASEMANAGER_LOGIN_HOURS", 12, POSITIVE_INT))
MFA_ADAPTER = "casemanager.users.adapters.EncryptingAdapter"
MFA_TOTP_ISSUER = "casemanager"
MFA_TOTP_TOLERANCE = 1
SOCIALACCOUNT_ADAPTER = "casemanager.users.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if issuer := env_var("CASEMANAGER_OIDC_ISSUER"):
    provider = {
        "provider_id": "sso",
        "name": env_var("CASEMANAGER_OIDC_NAME", "single sign-on"),
        "client_id": env_var("CASEMANAGER_OIDC_CLIENT_ID", None),
        "secret": env_var("CASEMANAGER_OIDC_CLIENT_SECRET", None),
        "settings": {
            "server_url": issuer.rstrip("/"),
            "oauth_pkce_enabled": True,
            "verified_email": env_var("CASEMANAGER_OIDC_TRUST_EMAIL", False, click.BOOL),
        },
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [provider]}}
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "frame-ancestors": [NONE],
        # Browsers hold a form's redirects to this too, and an identity provider's may lead to any of its hosts.
        "form-action": None if issuer else [SELF],
    }
}

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "casemanager.users.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["core.access.guards.DenyByDefault", "core.web.known_queries.KnownQueryOnly"],
    "DEFAULT_THROTTLE_CLASSES": ["casemanager.operations.request_limits.ApiThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": f"{env_var('CASEMANAGER_API_REQUESTS_A_MINUTE', 6000, POSITIVE_INT)}/minute"},
    "NUM_PROXIES": ALLAUTH_TRUSTED_PROXY_COUNT,
    "DEFAULT_METADATA_CLASS": None,  # The schema describes the API, so OPTIONS need not.
    "DEFAULT_PARSER_CLASSES": [
        "casemanager.operations.request_limits.StorableJSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "core.web.pagination.IdCursorPagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "core.web.errors.api_exception_handler",
}
REST_KNOX = {"TOKEN_TTL": timedelta(days=90)}
SPECTACULAR_SETTINGS = {
    "TITLE": "casemanager",
    "DESCRIPTION": "Amounts are decimal strings with money in positive, and dates are ISO.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "COMPONENT_SPLIT_REQUEST": True,
    # Choices stay beside their fields. Naming them would take a table of every "status" and "kind".
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enum_id_removal"],
}

# Background work

BROKER_DIR = DATA_DIR / "broker"
CELERY_BROKER_URL = env_var("CELERY_BROKER_URL")
if CELERY_BROKER_URL and not CELERY_BROKER_URL.startswith(("redis://", "rediss://", "redis+socket://")):
    raise InputError("CELERY_BROKER_URL must be like redis://:password@host/0, or else not be set.")
if not CELERY_BROKER_URL:
    CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT = "folder://localhost", "core.jobs.folder_broker:Transport"
if CELERY_BROKER_URL.startswith("rediss://"):
    # Celery's own default checks nothing. Options in the URL, such as `ssl_ca_certs`, are added to these.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
# An upload must not wait for a broker that is down. Workers, on the other hand, wait for it for ever.
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "quick"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
# A child that is forked after torch or polars has computed can hang. This pool has no time limits, and sends no
# heartbeats while it works, so a job is watched through its lease. A message that Redis delivers again, once its
# visibility timeout has passed, finds nothing to do.
CELERY_WORKER_POOL = "solo"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
JOB_MINUTES = {
    "quick": env_var("CASEMANAGER_QUICK_JOB_MINUTES", 30, click.FloatRange(0, 10**6, min_open=True)),
    "bulk": env_var("CASEMANAGER_BULK_JOB_MINUTES", 720, click.FloatRange(0, 10**6, min_open=True)),
}

# Logs and metrics

METRICS_TOKEN = env_var("CASEMANAGER_METRICS_TOKEN")
LOG_LEVEL = env_var("CASEMANAGER_LOG_LEVEL", "WARNING", one_of("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"))
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "redacting": {
            "()": "casemanager.operations.logs.RedactingFormatter",
            "as_json": env_var("CASEMANAGER_LOG_FORMAT", "text", one_of("text", "json")) == "json",
        },
        "plain": {},
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain" if DEBUG else "redacting"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "py.warnings": {"level": "ERROR"},
        "gunicorn.error": {"handlers": [], "level": "WARNING", "propagate": True},
        **{
            package: {"level": LOG_LEVEL}
            for package in ("casemanager", "core", "explanations", "lending", "ml", "transactions")
        },
    },
}
