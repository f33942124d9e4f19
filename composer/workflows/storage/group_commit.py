"""Runs that want a commit at the same moment share one, on a connection that the event loop drives itself."""

import asyncio
import time
from contextlib import suppress
from contextvars import Context
from typing import Any
from uuid import UUID

import psycopg
from django.db import connection as django_connection

from chatrooms.core.postgresql.base import SESSION_SETTINGS
from chatrooms.core.storage.database import in_database
from chatrooms.jobs.loops import per_loop
from composer.workflows.storage import batches
from composer.workflows.storage.batches import Batch

LARGEST_SHARED_BATCH = 16_384
CHECK_AFTER_IDLE_SECONDS = 0.5

# A short lock timeout keeps one run from holding up the others. The plan is cached, and may be made while the tables
# are empty, so scans are turned off to make it use the indexes.
_SESSION = """
    SET lock_timeout = '20ms'; SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off
"""

LastIds = dict[str, int]


class GroupCommit:
    def __init__(self) -> None:
        self._waiting: dict[UUID, tuple[Batch, asyncio.Future[LastIds | Exception | None]]] = {}
        self._writer: asyncio.Task[None] | None = None
        self._cursor: psycopg.AsyncCursor[Any] | None = None
        self._used_at = 0.0

    async def write(self, batch: Batch) -> int:
        """As `batches.write`. A large batch, or one whose group was not written, goes alone on a thread."""
        outcome = None
        # A run comes twice only when this worker has taken it over from itself.
        if batch.size <= LARGEST_SHARED_BATCH and batch.run.id not in self._waiting:
            committed = asyncio.get_running_loop().create_future()
            self._waiting[batch.run.id] = batch, committed
            if self._writer is None or self._writer.done():
                self._writer = asyncio.create_task(self._write_groups(), context=Context())
            outcome = await committed
        if isinstance(outcome, Exception):
            raise outcome
        return await in_database(batches.write, batch) if outcome is None else batch.follows(outcome)

    async def _write_groups(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting.values(), {}
            outcome: LastIds | Exception | None
            try:
                outcome = await self._commit([batch for batch, _ in group])
            except Exception as error:
                outcome = error
            for _, committed in group:
                if not committed.cancelled():
                    committed.set_result(outcome)

    async def _commit(self, group: list[Batch]) -> LastIds | None:
        """None if it is certain that nothing was written."""
        try:
            cursor = await self._live_cursor()
        except psycopg.OperationalError:
            # The pool may still have a connection, and waits out a restart if it has none.
            return None
        try:
            await cursor.execute(batches.WRITE, batches.parameters_of(group), prepare=True)
        except psycopg.Error as error:
            if error.diag.severity_nonlocalized == "ERROR":
                return None
            await cursor.connection.close()
            raise
        self._used_at = time.monotonic()
        return batches.last_ids_in(await cursor.fetchone())

    async def _live_cursor(self) -> psycopg.AsyncCursor[Any]:
        if self._cursor and time.monotonic() - self._used_at > CHECK_AFTER_IDLE_SECONDS:
            with suppress(psycopg.OperationalError):
                await self._cursor.connection.execute("")
        if self._cursor is None or self._cursor.connection.closed:
            options = django_connection.get_connection_params()
            options["cursor_factory"] = psycopg.AsyncCursor
            connection = await psycopg.AsyncConnection.connect(autocommit=True, **options)
            self._cursor = await connection.execute(SESSION_SETTINGS + _SESSION)
        return self._cursor


group_commit = per_loop(GroupCommit)
