"""What a form, a trigger or an agent needs to know of a command in order to run it."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from django.db import DatabaseError, transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import WHOLE_DATA, Scope, Value, compile_condition, from_json, quote, types
from chatrooms.tables.changes.drafts import proposed_snapshot
from chatrooms.tables.reads.choices import Choice, as_choices, choices_sql
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import require_current
from chatrooms.tables.restarts import restarts
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.sql import fetch_all, sqlstate
from chatrooms.tables.writes.engine.program_sql import REFUSED
from commands.authoring.checking import ProposedTables, check_request
from commands.execution.links import without_hidden_links
from commands.execution.loading import load_command
from commands.language.input_fields import InputField
from commands.language.inputs.binding import json_literal
from commands.language.inputs.values import InputReader
from commands.permissions import require_runner
from commands.schemas import Json

CommandOrDraft = UUID | str | Json

_DATA_ERRORS = "22"


def input_fields(
    access: RoomAccess, command: CommandOrDraft, *, proposed_tables: ProposedTables = ()
) -> list[InputField]:
    if isinstance(command, dict):
        return list(check_request(access, proposed_snapshot(access, proposed_tables), command).compilation.inputs)
    return list(load_command(access, command).compilation.inputs)


def inputs_schema(access: RoomAccess, command_id: UUID | str) -> Json:
    return load_command(access, command_id).inputs_schema


def output_schema(access: RoomAccess, command_id: UUID | str) -> Json:
    return load_command(access, command_id).output_schema


@restarts
def link_choices(
    access: RoomAccess,
    command: CommandOrDraft,
    input_path: str,
    search: str = "",
    limit: int = 50,
    *,
    inputs: Json | None = None,
) -> list[Choice]:
    """The records that a link input accepts. Its `where` may read the other `inputs`.

    Whoever may run the command sees their labels, even without the right to read the table.
    """
    if isinstance(command, dict):
        snapshot = room_snapshot(access)
        fields = check_request(access, snapshot, command).require_valid().compilation.inputs
    else:
        runnable = load_command(access, command)
        require_runner(access, runnable.snapshot, runnable.command)
        snapshot, fields = runnable.snapshot, runnable.compilation.inputs
    return offered_records(Reader(access, snapshot), fields, input_path, search, limit, inputs or {})


def offered_records(
    reader: Reader, fields: Sequence[InputField], input_path: str, search: str, limit: int, inputs: Json
) -> list[Choice]:
    link, reader = _link_at(fields, input_path), reader.careful
    table, accepted = reader.snapshot.table(link.table_id or ""), accepted_sql(reader, fields, link, inputs)
    return as_choices(
        fetch_accepted(reader.snapshot, lambda: choices_sql(reader, table, search, limit, among=accepted))
    )


def accepted_records(
    reader: Reader,
    fields: Sequence[InputField],
    link: InputField,
    inputs: Json,
    select: str,
    condition: str,
    order: str,
    limit: int,
) -> list[tuple[Any, ...]]:
    """Reads those of the records `t` that a link input accepts, and that meet the condition."""
    table, accepted = reader.snapshot.table(link.table_id or ""), accepted_sql(reader, fields, link, inputs)
    query = f"SELECT {select} FROM {reader.rows(table)} t WHERE ({accepted}) AND ({condition})"
    return fetch_accepted(reader.snapshot, lambda: f"{query} ORDER BY {order} LIMIT {limit:d}")


def accepted_sql(reader: Reader, fields: Sequence[InputField], link: InputField, inputs: Json) -> str:
    if link.where is None:
        return "true"
    row = Value("t", reader.snapshot.table(link.table_id or "").row_type, True)
    return compile_condition(link.where, _scope(reader.access, reader.snapshot, fields, inputs).bind("row", row)).sql


def fetch_accepted(snapshot: Snapshot, query: Callable[[], str]) -> list[tuple[Any, ...]]:
    """Making the query can read too, since a search looks its linked records up first."""
    try:
        with transaction.atomic():
            rows = fetch_all(query())
    except DatabaseError as error:
        require_current(snapshot)
        if not (sqlstate(error) or "").startswith((REFUSED, _DATA_ERRORS)):
            raise
        # The `where` cannot be worked out for these inputs, so a run would accept no record either.
        return []
    require_current(snapshot)
    return rows


def _link_at(fields: Sequence[InputField], path: str) -> InputField:
    """`path` is like `product` or `lines.product`."""
    name, _dot, rest = path.partition(".")
    for field in fields:
        if field.name == name and rest:
            return _link_at(field.fields, rest)
        if field.name == name and (field.of or field).kind.holds_link:
            return field.of or field
    raise NOT_FOUND(_("The command has no such link input."))


def _scope(access: RoomAccess, snapshot: Snapshot, fields: Sequence[InputField], inputs: Json) -> Scope:
    values = without_hidden_links(access, snapshot, fields, InputReader().read_object(fields, inputs))
    given = {
        field.name: Value(from_json(json_literal(values.get(field.name)), field.value_type), field.value_type)
        for field in fields
    }
    return Scope(
        snapshot, WHOLE_DATA, {"input": given, "user": Value(f"{quote(str(access.user_id))}::uuid", types.USER, True)}
    )
