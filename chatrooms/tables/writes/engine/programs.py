"""Running a compiled program."""

from contextlib import nullcontext
from typing import Any

from django.db import DatabaseError, ProgrammingError, connection, transaction
from django.utils.translation import gettext_noop
from psycopg.errors import UndefinedFunction

from chatrooms.core import json, patience
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import KEY_REUSED, LIMIT_EXCEEDED
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import Wording
from chatrooms.jobs.outbox import queueing
from chatrooms.tables import limits
from chatrooms.tables.long_jobs import letter_of
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.restarts import StartAgain
from chatrooms.tables.writes.engine import events
from chatrooms.tables.writes.engine.errors import Repeated, explained
from chatrooms.tables.writes.engine.program_sql import NEEDS_APPROVAL, Program, install
from chatrooms.tables.writes.engine.results import first_result, is_logged, log_failure, logged_result
from chatrooms.tables.writes.engine.write_path import OpenRun, perform
from chatrooms.tables.writes.key_order import in_order
from chatrooms.tables.writes.log import effects
from chatrooms.tables.writes.requests import WriteRequest
from chatrooms.tables.writes.schemas import RunResult

_TOO_DEEP = Wording(gettext_noop("A chain of triggers stops at depth {depth}."))
_NO_TIME_LIMIT = "SET LOCAL statement_timeout TO DEFAULT"


def run_program(access: RoomAccess, program: Program, request: WriteRequest, arguments: Any = None) -> RunResult:
    """The body reads `arguments`, or else the request's inputs. Call this from a function that `restarts`."""
    if program.checks.writes or program.sends:
        access.require_writable()
    try:
        return _run(access, program, request, arguments)
    except Repeated:
        return first_result(access, request, program.checks.snapshot)
    except ProgrammingError as error:
        if not (isinstance(error.__cause__, UndefinedFunction) and f" {program.name}(" in str(error)):
            raise
        install(program)
        raise StartAgain from None


def _run(access: RoomAccess, program: Program, request: WriteRequest, arguments: Any) -> RunResult:
    try:
        if request.depth > limits.CHAIN_DEPTH:
            raise LIMIT_EXCEEDED(_TOO_DEEP(depth=limits.CHAIN_DEPTH))
        in_one_call = program.owner and not (request.dry_run or request.replay or request.witness)
        result = _call(access, program, request, arguments) if in_one_call else None
        result = result or _step_by_step(access, program, request, arguments)
        result.output = in_order(result.output, request.output_order)
        return result
    except Refusal as refusal:
        if refusal.kind != KEY_REUSED and "run_id" not in refusal.extra:
            log_failure(access, request, refusal, program.table_ids)
            if request.idempotency_key and is_logged(request, refusal) and "run_id" not in refusal.extra:
                # Another request with the same key ran between the failure and its log entry.
                raise Repeated from None
        raise


def _call(access: RoomAccess, program: Program, request: WriteRequest, arguments: Any) -> RunResult | None:
    """The whole run in one round trip. None, with nothing done, if it has to wait for approval."""
    checks, run_id = program.checks, request.new_run_id()
    context: dict[str, Any] = {**checks.context, "row_limit": limits.ROWS_PER_RUN, "letter": letter_of(request.kind)}
    if hooks := [hook for hook in request.hooks if hook.on == "succeeded"]:
        context["hooks"] = hooks
    call = request.as_call(access.room_id, access.user_id, run_id, checks.table_ids, **context)
    # The locks come in a statement of their own, so that waiting for them is not counted as running.
    sql = f"SELECT {checks.locks.waiting_sql()}; {_time_limit()}; SELECT {program.name}(%s, %s)"
    nested = connection.in_atomic_block
    try:
        with (
            explained(access, checks.snapshot, program),
            transaction.atomic() if nested else nullcontext(),
            connection.cursor() as cursor,
        ):
            cursor.execute(
                f"{sql}; {_NO_TIME_LIMIT}" if nested else sql,
                [call, None if arguments is None else json.dumps_text(arguments)],
            )
            cursor.nextset()
            cursor.nextset()
            number, output, entries, queued = json.loads_trusted(cursor.fetchone()[0])
    except DatabaseError as error:
        if getattr(error.__cause__, "sqlstate", None) == NEEDS_APPROVAL:
            return None
        raise
    patience.note_write()
    if queued:
        queueing.wake(access.room_id)
    reader = Reader(access, checks.snapshot)
    readable = {table.id: table for table in effects.readable_tables(reader, checks.writes)}
    if len(entries) > limits.INLINE_EFFECTS or None in entries or any(map(reader.hides_any, readable.values())):
        events.announce(checks.writes, run_id)
        return logged_result(effects.logged_effects(reader, readable, number), run_id, output)
    events.announce({entry[0] for entry in entries}, run_id)
    shown = effects.present(reader, (entry for entry in entries if entry[0] in readable and any(entry[2:])))
    return RunResult(run_id=run_id, status="succeeded", output=output, effects=shown, effect_count=len(shown))


def _step_by_step(access: RoomAccess, program: Program, request: WriteRequest, arguments: Any) -> RunResult:
    inputs = json.dumps_text(request.inputs if arguments is None else arguments)

    def write(run: OpenRun) -> Any:
        if not program.owner:
            run.cursor.execute(program.ddl)
        run.cursor.execute(f"{_time_limit()}; SELECT {program.name}(NULL, %s); {_NO_TIME_LIMIT}", [inputs])
        run.cursor.nextset()
        output = run.cursor.fetchone()[0]
        if not program.owner:
            run.cursor.execute(f"DROP FUNCTION {program.name}")
        return output and json.loads_trusted(output)

    row_limit = limits.ROWS_PER_RUN if program.limits_rows else None
    return perform(access, request, program.checks, write, with_effects=True, row_limit=row_limit, program=program)


def _time_limit() -> str:
    return f"SET LOCAL statement_timeout = {round(limits.RUN_SECONDS * 1000)}"
