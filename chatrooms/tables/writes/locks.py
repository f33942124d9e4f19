"""Table locks. Every writer takes all of its own first, in one order, so none can deadlock."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db import OperationalError, connection
from django.utils.translation import gettext as _
from psycopg.errors import LockNotAvailable

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import BUSY
from chatrooms.tables.writes import limits


@dataclass(frozen=True)
class LockSet:
    keys: str
    exclusive: str

    @classmethod
    def of(cls, writes: Iterable[str | UUID], reads: Iterable[str | UUID] = ()) -> "LockSet":
        modes = dict.fromkeys(map(_key, reads), "f") | dict.fromkeys(map(_key, writes), "t")
        keys = sorted(modes)
        return cls(",".join(map(str, keys)), ",".join(modes[key] for key in keys))

    @property
    def sql(self) -> str:
        return f"writes_lock('{{{self.keys}}}', '{{{self.exclusive}}}', {limits.LOCK_WAIT_SECONDS})"


def lock_tables(writes: Iterable[str | UUID], reads: Iterable[str | UUID] = ()) -> None:
    """Hold these tables until the current transaction ends."""
    try:
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {LockSet.of(writes, reads).sql}")
    except OperationalError as error:
        if isinstance(error.__cause__, LockNotAvailable):
            raise busy() from None
        raise


def busy() -> Refusal:
    return BUSY(_("Other writes are keeping these tables busy. Nothing was changed; try again."))


def _key(table_id: str | UUID) -> int:
    return int.from_bytes(UUID(str(table_id)).bytes[:8], signed=True)
