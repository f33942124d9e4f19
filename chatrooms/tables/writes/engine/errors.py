"""What a database error during a write means to the caller."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from django.db import DatabaseError
from django.utils.translation import gettext_noop
from psycopg import errors

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import ARITHMETIC_ERROR, CONSTRAINT_VIOLATION, LIMIT_EXCEEDED, RUN_FAILURES
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import Wording, unpack
from chatrooms.expressions import run_failure
from chatrooms.tables import limits
from chatrooms.tables.locks import step_aside_for
from chatrooms.tables.long_jobs import busy_behind, gave_way, stopped
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.restarts import StartAgain
from chatrooms.tables.schema.constraints import explain_violation
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.engine.program_sql import REFUSED, Program

_TOO_SLOW = Wording(gettext_noop("A run can take at most {seconds} seconds."))
_TOO_MANY = Wording(gettext_noop("A run can write at most {most} records."))
_UNFIT = Wording(gettext_noop("A value could not be worked out, or does not fit its column."))

_SCHEMA_MOVED = "CC002"
_KEY_USED = "CC003"
_PAST_ROW_LIMIT = "CC005"


class Repeated(Exception):
    """The request's idempotency key already has a run."""


@contextmanager
def explained(
    access: RoomAccess, snapshot: Snapshot, program: Program | None = None, *, is_trial: bool = False
) -> Iterator[None]:
    """Raise a refusal, `StartAgain` or `Repeated` in place of the database error that amounts to it."""
    started = time.monotonic()
    try:
        yield
    except DatabaseError as error:
        if not isinstance(error.__cause__, psycopg.Error):
            raise
        # A cancel and a time limit have one code, and words that depend on the server's language.
        is_out_of_time = "timeout" in str(error).partition("\n")[0] or (
            program and time.monotonic() - started >= limits.RUN_SECONDS
        )
        if isinstance(error.__cause__, errors.QueryCanceled) and not is_out_of_time:
            raise (gave_way() if is_trial else stopped()) from None
        refusal = _refusal(access, snapshot, error.__cause__)
        if refusal is None:
            raise
        refusal.extra.update(_step(program, error.__cause__) if program else {})
        raise refusal from error.__cause__


def _refusal(access: RoomAccess, snapshot: Snapshot, error: psycopg.Error) -> Refusal | None:
    state, details = error.sqlstate or "", error.diag
    message, detail = details.message_primary or "", details.message_detail or ""
    if state == _SCHEMA_MOVED or isinstance(error, errors.DeadlockDetected):
        raise StartAgain
    if state == _KEY_USED or details.constraint_name == "writes_run_key":
        raise Repeated
    if isinstance(error, errors.LockNotAvailable):
        return busy_behind(access, step_aside_for(error))
    if isinstance(error, errors.QueryCanceled):
        return LIMIT_EXCEEDED(_TOO_SLOW(seconds=f"{limits.RUN_SECONDS:g}"))
    if state == _PAST_ROW_LIMIT:
        return LIMIT_EXCEEDED(_TOO_MANY(most=f"{int(detail):,}"))
    if state == REFUSED:
        return RUN_FAILURES[detail](unpack(message))
    if failure := run_failure(state, message, detail):
        return RUN_FAILURES[failure[0]](failure[1])
    if isinstance(error, errors.IntegrityError):
        return CONSTRAINT_VIOLATION(explain_violation(snapshot, error, _nameable_ids(Reader(access, snapshot))))
    if isinstance(error, errors.DataError):
        return ARITHMETIC_ERROR(_UNFIT())
    return None


def _nameable_ids(reader: Reader) -> set[str]:
    """Of the tables and columns that the person knows of."""
    tables = map(reader.visible, filter(reader.can_read, reader.snapshot.tables))
    return {each for table in tables for each in (table.id, *table.value_keys)}


def _step(program: Program, error: psycopg.Error) -> dict[str, Any]:
    """The error's context names the function and its line, in words that depend on the server's language."""
    function = program.name.partition(".")[2]
    line = re.search(rf"{function}\(jsonb,jsonb\)\D*(\d+)", error.diag.context or "")
    return program.step_at(int(line[1])) if line else {}
