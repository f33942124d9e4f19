"""Where an installation keeps its files, and the values that it finds there."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

SERVICES_FILE = "services.env"
SECRET_KEY_FILE = "secret-key"


def data_directory() -> Path:
    default = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "command-composer"
    return Path(os.environ.get("COMPOSER_DATA_DIR") or default).absolute()


def read_environment() -> environ.Env:
    """The process's variables, completed with the addresses of the services that `up` runs."""
    services = data_directory() / SERVICES_FILE
    if services.exists():
        environ.Env.read_env(services)
    return environ.Env()


def mail_settings(url: str) -> dict[str, Any]:
    """Django's settings for an `EMAIL_URL`. A password is sent only over TLS, unless the URL says otherwise."""
    found: dict[str, Any] = environ.Env.email_url_config(url)
    port, password = found["EMAIL_PORT"], found["EMAIL_HOST_PASSWORD"] or ""
    if not f"{found['EMAIL_HOST_USER']}{password}".isascii():
        raise ImproperlyConfigured("The user and password in EMAIL_URL must be ASCII.")
    # django-environ reads `smtps` as STARTTLS, but other programs and port 465 mean TLS from the first byte.
    use_ssl = bool(found.get("EMAIL_USE_SSL") or port == 465 or (url.startswith("smtps:") and port not in (25, 587)))
    use_tls = not use_ssl and bool(found.get("EMAIL_USE_TLS", password))
    usual_port = 465 if use_ssl else 587 if use_tls else 25
    return found | {"EMAIL_USE_SSL": use_ssl, "EMAIL_USE_TLS": use_tls, "EMAIL_PORT": port or usual_port}


def stored_secret_key() -> str:
    """The data directory's key, made on first use."""
    path = data_directory() / SECRET_KEY_FILE
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            # A link never replaces a file, so processes that start together agree on one key.
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
