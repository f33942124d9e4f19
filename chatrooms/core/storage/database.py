"""Reaching PostgreSQL from hot paths and from async code."""

import asyncio
import contextvars
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

import psycopg
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Model

from chatrooms.core.storage.switching import switch_often_if_long

P = ParamSpec("P")
T = TypeVar("T")

_threads = ThreadPoolExecutor(settings.COMPOSER_THREADS, thread_name_prefix="database")


def fetch_one(sql: str, parameters: Sequence[Any] | Mapping[str, Any]) -> tuple[Any, ...] | None:
    """The first row of a statement that PostgreSQL keeps prepared, on this thread's Django connection."""
    database = connections[DEFAULT_DB_ALIAS]
    database.ensure_connection()
    with database.wrap_database_errors, psycopg.Cursor(database.connection) as cursor:
        return cursor.execute(sql.encode(), parameters, prepare=True).fetchone()


@contextmanager
def locked(model: type[Model], pk: object) -> Iterator[None]:
    """A transaction in which nobody else changes this row."""
    with transaction.atomic():
        list(model._base_manager.filter(pk=pk).select_for_update(no_key=True).values_list("pk"))
        yield


async def in_database(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Await synchronous database work."""
    return await run_on(_threads, function, *args, **kwargs)


def run_on(threads: Executor, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Call a function on one of these threads. Its connection returns to the pool before the caller goes on."""

    def call() -> T:
        try:
            return function(*args, **kwargs)
        finally:
            connections[DEFAULT_DB_ALIAS].close()

    work = asyncio.get_running_loop().run_in_executor(threads, contextvars.copy_context().run, call)
    switch_often_if_long(work)
    return work
