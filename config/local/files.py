"""Writing the data directory's small files and logs on a disk that may be full."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from chatrooms.core.storage.disk import LOW_BYTES, free_bytes

LARGEST_LOG_BYTES = 50 * 2**20
_KEPT_WITHOUT_SPACE = 2**20


def write_whole(path: Path, text: str) -> None:
    """Leaves the old content if the new does not fit, and needs no space if they are the same."""
    if path.exists() and path.read_text() == text:
        return
    draft = path.with_name(f"{path.name}.new")
    try:
        draft.touch(0o600)
        draft.write_text(text)
        if path.exists():
            # PostgreSQL's files may belong to another user, and the secret key is private.
            old = path.stat()
            draft.chmod(old.st_mode)
            os.chown(draft, old.st_uid, -1)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def rotate_log(log: Path) -> None:
    """Copied and emptied, since its process keeps it open. Without ample room for a copy, only its end is kept."""
    with suppress(OSError):
        size = log.stat().st_size
        if size <= LARGEST_LOG_BYTES:
            return
        old = log.with_suffix(".old.log")
        old.unlink(missing_ok=True)
        if free_bytes(log.parent) > size + LOW_BYTES:
            shutil.copyfile(log, old)
            os.truncate(log, 0)
            return
        with log.open("rb") as file:
            file.seek(-_KEPT_WITHOUT_SPACE, os.SEEK_END)
            end = file.read().partition(b"\n")[2]
        os.truncate(log, 0)
        old.write_bytes(end)
