"""What a form, a trigger or an agent needs to know of a command in order to run it."""

from collections.abc import Sequence
from uuid import UUID

from django.db import DatabaseError, transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import WHOLE_DATA, Scope, Value, compile_condition, from_json, quote, types
from chatrooms.tables.changes.drafts import proposed_snapshot
from chatrooms.tables.reads.labels import label_sql
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import require_current
from chatrooms.tables.reads.search import contains_sql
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
) -> list[Json]:
    """The records that a link input accepts, as `{id, label}`. Its `where` may read the other `inputs`.

    Whoever may run the command sees these labels, so only labels are searched.
    """
    if isinstance(command, dict):
        snapshot = room_snapshot(access)
        fields = check_request(access, snapshot, command).require_valid().compilation.inputs
    else:
        runnable = load_command(access, command)
        require_runner(access, runnable.snapshot, runnable.command)
        snapshot, fields = runnable.snapshot, runnable.compilation.inputs
    link = _link_at(fields, input_path)
    table = snapshot.table(link.table_id or "")
    scope = _scope(access, snapshot, fields, inputs or {}).bind("row", Value("t", table.row_type, True))
    accepted = compile_condition(True if link.where is None else link.where, scope).sql
    reader = Reader(access, snapshot).careful
    label = label_sql(reader, table, "t")
    query = (
        f"SELECT t.id, {label} FROM {reader.rows(table)} t WHERE ({accepted}) AND {contains_sql(label, search.strip())}"
    )
    try:
        with transaction.atomic():
            rows = fetch_all(f"{query} ORDER BY t.id LIMIT %s", [limit])
    except DatabaseError as error:
        require_current(snapshot)
        if not (sqlstate(error) or "").startswith((REFUSED, _DATA_ERRORS)):
            raise
        # The `where` cannot be worked out for these inputs, so a run would accept no record either.
        return []
    require_current(snapshot)
    return [{"id": record_id, "label": text} for record_id, text in rows]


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
