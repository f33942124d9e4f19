"""Raw SQL on Django's connection."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import Error, OperationalError, connection

_P = ParamSpec("_P")
_T = TypeVar("_T")

DEADLOCK = "40P01"
_DEADLOCK_RETRIES = 4


def execute(sql: str, params: Sequence[Any] | None = None) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)


def fetch_all(sql: str, params: Sequence[Any] | Mapping[str, Any] | None = None) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def fetch_within(seconds: float, sql: str) -> list[tuple[Any, ...]]:
    """Runs a caller's query under a time limit, in one round trip."""
    limit = f"SET LOCAL statement_timeout = {round(seconds * 1000)}"
    with connection.cursor() as cursor:
        cursor.execute(f"{limit}; {sql}; SET LOCAL statement_timeout TO DEFAULT")
        cursor.nextset()
        return cursor.fetchall()


def fetch_one(sql: str, params: Sequence[Any] | None = None) -> tuple[Any, ...] | None:
    return next(iter(fetch_all(sql, params)), None)


def fetch_column(sql: str, params: Sequence[Any] | Mapping[str, Any] | None = None) -> list[Any]:
    return [row[0] for row in fetch_all(sql, params)]


def sqlstate(error: Error) -> str:
    return getattr(error.__cause__, "sqlstate", None) or ""


def retries_deadlocks(change: Callable[_P, _T]) -> Callable[_P, _T]:
    """Plain reads take no advisory lock, so one can deadlock with DDL. `change` is atomic."""

    @wraps(change)
    def retrying(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        for _ in range(_DEADLOCK_RETRIES):
            try:
                return change(*args, **kwargs)
            except OperationalError as error:
                if sqlstate(error) != DEADLOCK:
                    raise
        return change(*args, **kwargs)

    return retrying
