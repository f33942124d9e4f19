"""Checks a request to save a command, for one caller, against one snapshot."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.commands import INVALID_COMMAND
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import at_path, joined
from chatrooms.expressions import Compiled, compile_condition
from chatrooms.tables.permissions import managed_ids, readable_ids, within_one_tag
from chatrooms.tables.reads.computed import tables_to_manage
from chatrooms.tables.reads.rule_conditions import rule_scope
from chatrooms.tables.schema.snapshot import Snapshot
from commands import hooks
from commands.authoring.library import RoomLibrary
from commands.language.compiler import Compilation, compile_definition
from commands.language.compiling.context import Author
from commands.language.definition import CommandCreateRequest
from commands.language.parts import read_part
from commands.language.problems import Position, Problem, Report
from commands.permissions import manages_all
from commands.schemas import CommandValidationReport

ProposedTables = Sequence[Any]

_ERRORS_IN_MESSAGE = 3


@dataclass(frozen=True)
class Checked:
    request: CommandCreateRequest
    compilation: Compilation
    snapshot: Snapshot
    errors: list[Problem]

    @property
    def report(self) -> CommandValidationReport:
        return CommandValidationReport(
            valid=not self.errors,
            errors=self.errors,
            advisories=self.compilation.report.advisories,
            table_ids=self.compilation.table_ids,
        )

    def require_valid(self) -> "Checked":
        forbidden = [problem for problem in self.errors if problem.error == "forbidden"]
        if forbidden:
            raise FORBIDDEN(forbidden[0].message, **self.report.model_dump())
        if self.errors:
            summary = joined(at_path(each.path, each.message) for each in self.errors[:_ERRORS_IN_MESSAGE])
            raise INVALID_COMMAND(summary, **self.report.model_dump())
        return self


def check_request(access: RoomAccess, snapshot: Snapshot, raw: object, command_id: UUID | str | None = None) -> Checked:
    """`command_id` is the command that this would replace."""
    outer = Report()
    # Whoever calls, only what a REST body could hold gets through.
    request = read_part(CommandCreateRequest, json.loads(json.dumps(raw)), (), outer)
    definition: Any = request and request.definition
    compilation = _compile(access, snapshot, definition, command_id)
    if request is None or ("definition",) in outer.muted:
        return Checked(
            request or CommandCreateRequest.model_construct(name="", definition=definition),
            compilation,
            snapshot,
            outer.errors,
        )
    if request.run_if is not None:
        check_run_if(snapshot, request.run_if, outer)
    _check_tags(snapshot, compilation)
    _check_sources(access, snapshot, compilation)
    _check_api_tools(access, compilation)
    return Checked(request, compilation, snapshot, [*outer.errors, *compilation.report.errors])


def compile_run_if(snapshot: Snapshot, run_if: str | bool) -> Compiled:
    """It reads no table: whether a command can be run would tell its author what the table holds."""
    return compile_condition(run_if, replace(rule_scope(snapshot, UUID(int=0)), readable=frozenset()))


def check_run_if(snapshot: Snapshot, run_if: str | bool, report: Report) -> None:
    compiled = compile_run_if(snapshot, run_if)
    # Ids are longer than most names, so the stored form must be within the limits too.
    for problem in compiled.problems or compile_run_if(snapshot, compiled.stored).problems:
        position = Position(start=problem.start, end=problem.end)
        report.error(("run_if",), problem.error, problem.message, problem.hint, position=position)


def _compile(access: RoomAccess, snapshot: Snapshot, definition: object, command_id: UUID | str | None) -> Compilation:
    """One reply of the composer checks, previews and tries the same draft, so a room keeps its last compilation."""
    author = Author(managed_ids(access, snapshot), readable_ids(access, snapshot))
    key = (json.dumps(definition), author, get_language())
    kept_key, compilation = snapshot.memo.get(Compilation, (None, None))
    if kept_key != key:
        library = RoomLibrary(access.room_id, access)
        compilation = compile_definition(definition, snapshot, library, command_id=str(command_id or ""), author=author)
        # With a call, the result also depends on other commands. Callbacks hold secrets, which are not kept.
        if compilation.report.errors or compilation.callee_ids or compilation.stored.get("callbacks"):
            return compilation
        snapshot.memo[Compilation] = key, compilation
    # The caller adds to the report.
    report = replace(compilation.report, errors=[], advisories=[*compilation.report.advisories])
    return replace(compilation, report=report, stored=deepcopy(compilation.stored))


def _check_tags(snapshot: Snapshot, compilation: Compilation) -> None:
    if not within_one_tag(snapshot, compilation.table_ids):
        names = ", ".join(sorted(snapshot.table(table_id).name for table_id in compilation.table_ids))
        compilation.report.error(
            ("definition",),
            "tag_violation",
            _("These tables are neither all untagged nor all members of one tag: {names}.").format(names=names),
            _("Put them in one tag, or use fewer of them."),
        )


def _check_sources(access: RoomAccess, snapshot: Snapshot, compilation: Compilation) -> None:
    if not compilation.report.errors and not manages_all(
        access, snapshot, tables_to_manage(snapshot, compilation.usage)
    ):
        message = _("This reads a formula that draws on a table with rules, which you do not manage.")
        compilation.report.error(("definition",), "forbidden", message)


def _check_api_tools(access: RoomAccess, compilation: Compilation) -> None:
    known = hooks.api_tool_ids(access.room_id) if compilation.api_tools and access.is_manager else ()
    for tool_id, location in compilation.api_tools.items():
        if not access.is_manager:
            compilation.report.error(location, "forbidden", _("Only a manager of the room can use an API tool."))
        elif tool_id not in known:
            compilation.report.error(location, "unknown_api_tool", _("This room has no API tool with that id."))
