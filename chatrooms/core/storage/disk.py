"""Telling a full disk from other faults, and keeping its last space for the database. Nothing here needs Django."""

import errno
import shutil
from pathlib import Path

RESERVED_BYTES = 32 * 2**20
"""No attachment may take it. PostgreSQL stops altogether when it cannot add a 16 MB file to its write-ahead log."""
LOW_BYTES = 2 * RESERVED_BYTES
"""With less than this free, an attachment of the largest size may be refused."""

_DISK_FULL_SQLSTATE = "53100"
_MOST_CAUSES = 10


def free_bytes(folder: str | Path) -> int:
    """On the disk that holds this folder, or will hold it."""
    path = Path(folder).absolute()
    return shutil.disk_usage(next(each for each in (path, *path.parents) if each.exists())).free


def is_low(folder: str | Path) -> bool:
    return free_bytes(folder) < LOW_BYTES


def is_disk_full(error: BaseException | None) -> bool:
    """Whether this error, or one that led to it, came from a full disk or quota, here or under PostgreSQL."""
    for _ in range(_MOST_CAUSES):
        if error is None:
            break
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return True
        if getattr(error, "sqlstate", None) == _DISK_FULL_SQLSTATE:
            return True
        error = error.__cause__ or error.__context__
    return False
