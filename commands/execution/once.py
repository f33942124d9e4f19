"""Steps that run once and are not saved. They read and write with their person's own rights, as direct edits do."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from chatrooms.core.errors.commands import INVALID_COMMAND
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import readable_ids, require_write
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.restarts import restarts
from chatrooms.tables.writes.engine.program_sql import envelope
from chatrooms.tables.writes.engine.programs import run_program
from chatrooms.tables.writes.requests import Witness, WriteRequest
from chatrooms.tables.writes.schemas import RunResult
from commands.execution.links import without_hidden_links
from commands.language.compiler import Compilation, compile_definition
from commands.language.compiling.context import Author
from commands.language.compiling.function import NoLibrary
from commands.language.inputs.values import read_inputs
from commands.schemas import Json

KIND = "once"


def check_once(reader: Reader, definition: Mapping[str, Any]) -> Compilation:
    """`definition` has `steps`, and may have `inputs`. No refusal from here depends on a record."""
    access, snapshot = reader.access, reader.snapshot
    readable = readable_ids(access, snapshot)
    written = {"version": 2, "inputs": definition.get("inputs", []), "steps": definition["steps"]}
    author = Author(readable, readable)
    compilation = compile_definition(written, snapshot, NoLibrary(), author=author, reader=reader.careful)
    if errors := compilation.report.errors:
        raise INVALID_COMMAND(errors[0].message, errors=[error.model_dump(exclude_none=True) for error in errors])
    for table_id in sorted(compilation.body.writes):
        require_write(access, snapshot.table(table_id))
    reader.require_open(compilation.usage.columns)
    return compilation


@restarts
def run_once(
    access: RoomAccess,
    title: str,
    definition: Mapping[str, Any],
    inputs: Json,
    *,
    dry_run: bool = False,
    witness: Witness | None = None,
    source: str = "api",
) -> RunResult:
    request = WriteRequest(KIND, title, dry_run=dry_run, witness=witness, source=source)
    return perform_once(access, replace(request, inputs={"definition": definition, "inputs": inputs}))


def perform_once(access: RoomAccess, request: WriteRequest) -> RunResult:
    """Also replays a run that has been approved, with the rights that its requester has by then."""
    reader = Reader(access)
    compilation = check_once(reader, request.inputs["definition"])
    values = read_inputs(compilation.inputs, request.inputs["inputs"])
    arguments = without_hidden_links(access, reader.snapshot, compilation.inputs, values)
    logged = replace(request, inputs={"definition": compilation.stored, "inputs": values})
    return run_program(access, envelope(reader.snapshot, compilation.body, None), logged, arguments)
