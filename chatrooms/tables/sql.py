"""Raw SQL on Django's connection."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import Error, OperationalError, connection
from django.utils.translation import gettext as _

from chatrooms.core import patience
from chatrooms.core.errors.common import BUSY

_P = ParamSpec("_P")
_T = TypeVar("_T")
Parameters = Sequence[Any] | Mapping[str, Any] | None
Rows = list[tuple[Any, ...]]

READ_SECONDS = 30
READ_MB = 64
DEADLOCK = "40P01"
CANCELLED = "57014"
LOCK_NOT_AVAILABLE = "55P03"
_DEADLOCK_RETRIES = 4
_BRIEF_WAIT = "SET LOCAL lock_timeout = 25"


def execute(sql: str, params: Parameters = None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)


def fetch_all(sql: str, params: Parameters = None) -> Rows:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def time_limit_sql(seconds: float | None = None) -> str:
    """For the rest of the transaction. Outside one, that is the rest of the statements sent with it."""
    return f"SET LOCAL statement_timeout = {round((seconds or READ_SECONDS) * 1000)}"


def fetch_each(*statements: str) -> list[Rows]:
    """Runs a caller's statements under a time limit, in one round trip. Gives the rows of those that return some."""
    lifted = ["SET LOCAL statement_timeout TO DEFAULT"] if connection.in_atomic_block else []
    may_leave = patience.may_step_aside() and not connection.in_atomic_block
    sql = "; ".join([time_limit_sql(), *([_BRIEF_WAIT] if may_leave else []), *statements, *lifted])
    with connection.cursor() as cursor, stepping_aside(sql) if may_leave else nullcontext():
        cursor.execute(sql)
        return [cursor.fetchall() for _more in iter(cursor.nextset, None) if cursor.pgresult.nfields]


@contextmanager
def stepping_aside(sql: str) -> Iterator[None]:
    """A read waits only for a change of structure: for the tables that it alters, or the gates that it has shut."""
    try:
        yield
    except OperationalError as error:
        if sqlstate(error) != LOCK_NOT_AVAILABLE:
            raise
        names = ",".join(sorted(set(re.findall(r"\btbl_[0-9a-f]{32}\b", sql))))
        gates = ",".join(sorted(set(re.findall(r"pg_advisory_xact_lock_shared\(1, (\d+)\)", sql))))
        patience.step_aside(
            "SELECT EXISTS (SELECT FROM pg_locks WHERE mode = 'AccessExclusiveLock'"
            f" AND relation IN (SELECT oid FROM pg_class WHERE relname = ANY ('{{{names}}}'))"
            f" OR mode = 'ExclusiveLock' AND classid = 1 AND objsubid = 2 AND objid = ANY ('{{{gates}}}'))"
        )
        raise BUSY(_("The table is busy. Try again in a moment.")) from None


def fetch_in_time(sql: str) -> Rows:
    return fetch_each(sql)[0]


def fetch_batch(query: str, fetch: Callable[[str], Rows] = fetch_in_time) -> tuple[Rows, bool]:
    """The first rows of a query's `item` and `key`, and whether it has more. They end once they pass `READ_MB`."""
    earlier = "sum(octet_length(item::text)) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)"
    past = f"count(*) FILTER (WHERE earlier > {READ_MB * 2**20}) OVER (ROWS UNBOUNDED PRECEDING)"
    # PostgreSQL knows that a running count only grows, so it stops reading at the first row that fails the test.
    rows = fetch(
        f"SELECT item, key, past FROM (SELECT item, key, {past} AS past FROM"
        f" (SELECT item, key, {earlier} AS earlier FROM ({query} OFFSET 0) made) sized) counted WHERE past <= 1"
    )
    return [row[:2] for row in rows if not row[2]], bool(rows and rows[-1][2])


def fetch_row(sql: str, params: Parameters = None) -> tuple[Any, ...] | None:
    return next(iter(fetch_all(sql, params)), None)


def fetch_column(sql: str, params: Parameters = None) -> list[Any]:
    return [row[0] for row in fetch_all(sql, params)]


def sqlstate(error: Error) -> str:
    return getattr(error.__cause__, "sqlstate", None) or ""


def retries_deadlocks(change: Callable[_P, _T]) -> Callable[_P, _T]:
    """Plain reads take no advisory lock, so one can deadlock with DDL. `change` is atomic."""

    @wraps(change)
    def retrying(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        for _attempt in range(_DEADLOCK_RETRIES):
            try:
                return change(*args, **kwargs)
            except OperationalError as error:
                if sqlstate(error) != DEADLOCK:
                    raise
        return change(*args, **kwargs)

    return retrying
