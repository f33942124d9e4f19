"""Loaded before Django's settings, to point them at this test process's own services."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from config.local.postgres import Postgres
from config.local.valkey import Valkey
from tests.support.smtp import hold_port

DIRECTORY = Path(tempfile.mkdtemp(prefix="composer-test-"))
SOCKETS = Path(tempfile.mkdtemp(prefix="composer-"))
for folder in (DIRECTORY, SOCKETS):
    atexit.register(shutil.rmtree, folder, ignore_errors=True)

POSTGRES = Postgres(DIRECTORY / "postgres", SOCKETS, DIRECTORY / "postgres.log", {"fsync": "off"})
VALKEY = Valkey(SOCKETS, DIRECTORY / "valkey.log")

# Mail is down without the `smtp` fixture.
MAIL_PORT = hold_port()
atexit.register(MAIL_PORT.close)

os.environ.update(
    EMAIL_URL=f"smtp://127.0.0.1:{MAIL_PORT.getsockname()[1]}",
    COMPOSER_EMAIL_FROM="Composer <composer@example.com>",
    COMPOSER_DATA_DIR=str(DIRECTORY),
    DATABASE_URL=POSTGRES.url,
    REDIS_URL=VALKEY.url,
    # Test receivers listen on 127.0.0.1. The guard still refuses the rest of loopback, such as 127.0.0.2.
    COMPOSER_ALLOWED_CALLBACK_HOSTS="127.0.0.1",
    COMPOSER_LOG_ERROR_TEXT="on",
    # Playwright keeps an event loop running in the thread that also uses the ORM.
    DJANGO_ALLOW_ASYNC_UNSAFE="1",
)
