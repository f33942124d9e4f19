"""Whether there is room to write, on this host's disks and on PostgreSQL's, which may be another host's."""

import tempfile
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, connection, transaction
from redis import RedisError

from chatrooms.core.storage.disk import LOW_BYTES, RESERVED_BYTES, free_bytes, is_disk_full, is_low
from chatrooms.core.storage.redis import redis

_REPORTED = "disk:reported-full"
_TRIAL_WRITE = "CREATE TEMP TABLE trial ON COMMIT DROP AS SELECT repeat('x', 1000) FROM generate_series(1, 8000)"


def is_low_here() -> bool:
    """Uploads and exports pass through the temporary folder, which needs no reserve."""
    folders = filter(Path.exists, (settings.DATA_DIR, Path(settings.MEDIA_ROOT)))
    return any(map(is_low, folders)) or free_bytes(tempfile.gettempdir()) < LOW_BYTES - RESERVED_BYTES


def report_full_database() -> None:
    with suppress(RedisError):
        redis().set(_REPORTED, 1)


def is_database_full() -> bool:
    """PostgreSQL does not say how much space it has. Once a write has failed for lack of it, try one of 8 MB."""
    if not redis().exists(_REPORTED):
        return False
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(_TRIAL_WRITE)
    except OperationalError as error:
        if is_disk_full(error):
            return True
        raise
    redis().delete(_REPORTED)
    return False
