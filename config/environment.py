"""Where an installation keeps its files, and the values that it finds there."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

import environ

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
