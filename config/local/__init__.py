"""The PostgreSQL, Valkey and child processes that `up` runs on one machine. Nothing here needs Django."""

from chatrooms.core.storage.disk import is_disk_full
from config.environment import data_directory


class LocalError(Exception):
    """A failure that the operator can mend, told in one line."""


def describe(error: LocalError | OSError) -> str:
    if not is_disk_full(error):
        return str(error)
    path = getattr(error, "filename", None) or data_directory()
    return f"The disk is full: cannot write to {path}. Free some space."
