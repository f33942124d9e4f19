"""Wraps a PL/pgSQL body in the write path, as one function that a run calls once."""

import json
from bisect import bisect_right
from collections.abc import Set
from dataclasses import dataclass
from hashlib import sha256
from typing import Any
from uuid import UUID

from django.db import connection, transaction

from chatrooms.expressions import quote
from chatrooms.tables import limits
from chatrooms.tables.locks import lock_tables
from chatrooms.tables.rehearsal import rehearsal
from chatrooms.tables.schema.log_trigger import NOW_SQL, USER_SQL
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.engine.checks import WriteChecks, write_checks

INPUTS = "w_inputs"
USER = "w_user"
NOW = "w_now"
REFUSED = "CC001"
NEEDS_APPROVAL = "CC004"
_MARKER = "-- step "


@dataclass(frozen=True)
class Body:
    """`output` is a jsonb expression, evaluated after the statements. One that `sends` uses `send_sql`."""

    declarations: str
    statements: str
    output: str = "'{}'::jsonb"
    reads: Set[str] = frozenset()
    writes: Set[str] = frozenset()
    sends: bool = False


@dataclass(frozen=True)
class Program:
    """A function `(call, inputs)`. Without a call it runs the body alone, in an open run."""

    name: str
    ddl: str
    checks: WriteChecks
    owner: UUID | None
    markers: tuple[tuple[int, str], ...]
    limits_rows: bool = True
    sends: bool = False

    @property
    def table_ids(self) -> tuple[str, ...]:
        return self.checks.table_ids

    def step_at(self, line: int) -> dict[str, Any]:
        """The `path` and `step` of the marker above this line of the function."""
        above = bisect_right(self.markers, line, key=lambda marker: marker[0])
        return dict(json.loads(self.markers[above - 1][1])) if above else {}


def step_marker(path: str, step: str | int | None = None) -> str:
    """A comment, for a line of its own. An error below it is reported at this step."""
    place = {"path": path} if step is None else {"path": path, "step": step}
    return _MARKER + json.dumps(place)


def refuse_sql(code: str, message_sql: str) -> str:
    return f"RAISE EXCEPTION USING ERRCODE = '{REFUSED}', DETAIL = '{code}', MESSAGE = coalesce({message_sql}, '');"


def send_sql(room_id: UUID, handler: str, counter: str, payloads_sql: str) -> str:
    """Statements that queue a message for each row of a query of one jsonb column, and add their number to `counter`.

    The messages are one level deeper than the run, as those of triggers are, since they too may quote any table.
    """
    return f"""INSERT INTO writes_delivery (room_id, run_id, depth, position, handler, payload)
SELECT '{room_id}', (w_origin->>0)::uuid, (w_origin->>1)::integer + 1, {counter} + row_number() OVER (),
{quote(handler)}, w_payload || jsonb_build_object('name', w_origin->2)
FROM (SELECT current_setting('writes.origin')::jsonb) w_run (w_origin), ({payloads_sql}) w_sent (w_payload);
GET DIAGNOSTICS w_count = ROW_COUNT;
{counter} := {counter} + w_count;
w_queued := w_queued OR w_count > 0;"""


def envelope(snapshot: Snapshot, body: Body, owner: UUID | None) -> Program:
    """A program with no owner is made anew for each run, and never kept."""
    checks = write_checks(snapshot, body.writes, body.reads)
    source = _source(checks, body)
    # A session keeps a function's variable types, so a change of column types needs a new name.
    column_types = [
        (column.id, column.type, column.scale)
        for table in snapshot.tables
        if table.id in checks.locked
        for column in table.columns
    ]
    digest = sha256(f"{source}{column_types}".encode()).hexdigest()[:20]
    name = f"programs.{_prefix(owner)}{digest}" if owner else f"pg_temp.run_{digest}"
    # A session keeps the plans too, and one that scanned a tiny table would go on scanning it as it grew.
    # No text can hold its own digest, so nothing in the source ends the quoting.
    ddl = (
        f"CREATE OR REPLACE FUNCTION {name}(w_call jsonb, {INPUTS} jsonb) RETURNS text "
        f"LANGUAGE plpgsql SET enable_seqscan = off AS $w{digest}${source}$w{digest}$"
    )
    markers = tuple(
        (number, line.strip().removeprefix(_MARKER))
        for number, line in enumerate(source.split("\n"), start=1)
        if line.lstrip().startswith(_MARKER)
    )
    return Program(name, ddl, checks, owner, markers, sends=body.sends)


def install(program: Program) -> None:
    """Create the function. Its owner's other functions go, unless they are the newer ones."""
    snapshot = program.checks.snapshot
    with transaction.atomic(), connection.cursor() as cursor:
        if program.owner:
            lock_tables([program.owner])
            cursor.execute(
                "SELECT FROM core_chatroom WHERE id = %s AND schema_version = %s",
                [snapshot.room_id, snapshot.version],
            )
            if cursor.rowcount:
                uninstall(program.owner, keep=program.name)
        cursor.execute(program.ddl)


def uninstall(owner: UUID, keep: str = "") -> None:
    if rehearsal.get():
        return  # Real runs are still using them.
    with transaction.atomic(), connection.cursor() as cursor:
        lock_tables([owner])
        # Unlike a test of the prefix, a range can use the index.
        cursor.execute(
            "SELECT 'programs.' || proname FROM pg_proc WHERE proname BETWEEN %s AND %s",
            [_prefix(owner), f"{_prefix(owner)}~"],
        )
        for (name,) in cursor.fetchall():
            if name != keep:
                cursor.execute(f"DROP FUNCTION IF EXISTS {name}")


def _prefix(owner: UUID) -> str:
    return f"run_{UUID(str(owner)).hex}_"


def _source(checks: WriteChecks, body: Body) -> str:
    gate = (
        f"IF {checks.gated_sql} THEN RAISE EXCEPTION USING ERRCODE = '{NEEDS_APPROVAL}'; END IF;"
        if checks.gates
        else ""
    )
    watches = "\n".join(f"{statement};\nw_queued := w_queued OR FOUND;" for statement in checks.queue_sql("w_call"))
    return f"""
DECLARE
{USER} uuid;
{NOW} timestamptz;
w_number bigint;
w_output jsonb;
w_changes json;
w_queued boolean := false;
w_count integer;
BEGIN
IF w_call IS NOT NULL THEN
IF NOT ({checks.locks.attempt_sql}) THEN PERFORM {checks.locks.sql}; END IF;
w_number := writes_open(w_call);
{INPUTS} := coalesce({INPUTS}, w_call->'inputs');
END IF;
{USER} := {USER_SQL};
{NOW} := {NOW_SQL};
DECLARE
{body.declarations}
BEGIN
{body.statements}
w_output := {body.output};
END;
{_MARKER}{{}}
IF w_call IS NULL THEN RETURN w_output; END IF;
{gate}
{watches}
IF w_call ? 'hooks' THEN
INSERT INTO writes_delivery (room_id, run_id, depth, handler, payload)
SELECT (w_call->>'room_id')::uuid, (w_call->>'id')::uuid, (w_call->>'depth')::integer,
w_hook->>'handler', w_hook->'payload' FROM jsonb_array_elements(w_call->'hooks') w_hook;
w_queued := true;
END IF;
w_changes := writes_first_changes({limits.INLINE_EFFECTS + 1});
PERFORM writes_record(w_call, 'succeeded', w_output, NULL);
RETURN json_build_array(w_number, w_output, w_changes, w_queued);
END
"""
