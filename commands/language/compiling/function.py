"""The PL/pgSQL function that one pass over a definition and its callees builds."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from django.utils.translation import gettext as _

from chatrooms.expressions import WHOLE_DATA, ProblemError, Sight, Usage, quote
from chatrooms.expressions.types import Type
from chatrooms.expressions.values import ColumnKey
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn
from chatrooms.tables.writes.engine.program_sql import Body
from commands.language import limits
from commands.language.compiling.totals import Totals
from commands.language.problems import Location

_COMPACT = json.JSONEncoder(default=str, ensure_ascii=False, separators=(",", ":"))


@dataclass(frozen=True)
class Callee:
    id: str
    name: str
    definition: dict[str, Any]
    run_if: str = ""


@dataclass(frozen=True)
class Reading:
    """What one place in a definition reads. A callee's has the place of its `call` too."""

    called_at: Location
    location: Location
    usage: Usage
    stored: str = ""
    """Its expression or message, if it has one."""


class Library(Protocol):
    """The room's other commands."""

    @property
    def is_editing(self) -> bool:
        """Whether this is to check something that is not saved yet."""

    def find(self, name_or_id: str, *, by_author: bool) -> Callee:
        """Raises ProblemError. With `by_author`, only a command that whoever is saving can see."""


class NoLibrary:
    """For steps that run once. A callee would bring its own, wider, authority."""

    is_editing = True

    def find(self, name_or_id: str, *, by_author: bool) -> Callee:
        raise ProblemError("forbidden", _("Steps that run once cannot call a command."))


@dataclass
class Function:
    snapshot: Snapshot
    library: Library
    widened: dict[Location, Type]
    """The type that each variable needs for its `set`s. It is kept from pass to pass."""
    reader: Reader | None = None
    """The person whose rights the steps have. A saved command has none, and works on the whole data."""
    unsettled: Location | None = None
    """A variable that this pass widened, after compiling steps for its narrower type."""
    declarations: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    readings: list[Reading] = field(default_factory=list)
    writes: set[str] = field(default_factory=set)
    lookups: list[set[ColumnKey]] = field(default_factory=list)
    """For each search, the columns that it compares."""
    updated: set[ColumnKey] = field(default_factory=set)
    callee_ids: set[str] = field(default_factory=set)
    counters: dict[str, str] = field(default_factory=dict)
    listed: set[Location] = field(default_factory=set)
    """The `find`s that an earlier pass found to need their lists."""
    totals: list[Totals] = field(default_factory=list)
    sends: bool = False
    step_count: int = 0
    size: int = 0

    @property
    def sight(self) -> Sight:
        return self.reader or WHOLE_DATA

    def has_room_for(self, definition: object) -> bool:
        """Counts a definition that is about to be compiled. One that is saved already always has room."""
        if isinstance(definition, dict) and self.library.is_editing:
            compiled = [definition.get(key) for key in ("inputs", "steps", "actions", "output")]
            for piece in _COMPACT.iterencode(compiled):
                self.size += len(piece)
                if self.size > limits.CHARACTERS_WITH_CALLS:
                    break
        return self.size <= limits.CHARACTERS_WITH_CALLS

    def declare(self, sql_type: str) -> str:
        name = f"v{len(self.declarations) + 1}"
        self.declarations.append(f"{name} {sql_type};")
        return name

    @cached_property
    def looped_writes(self) -> str:
        """The variable that counts the rows which loops have written by id."""
        return self.declare("integer := 0")

    @cached_property
    def sent(self) -> str:
        """The variable that counts mails and notifications."""
        self.sends = True
        return self.declare("integer := 0")

    def take_number(self, column: SnapshotColumn) -> str:
        """An autonumber's next value. It is counted in a variable, as many updates of one row get slow."""
        if column.id not in self.counters:
            self.counters[column.id] = self.declare("bigint")
        counter = self.counters[column.id]
        self.statements.append(f"{counter} := {counter} + 1;")
        return f"{quote(column.prefix)} || {counter}"

    def columns_to_index(self) -> frozenset[ColumnKey]:
        """The columns that the command's searches need indexed.

        An index slows updates of its column, so an updated column is skipped if the search has another.
        """
        wanted = set(self.usage.matched)
        for compared in self.lookups:
            if not any(self.snapshot.columns_by_id[column_id][1].unique for _table, column_id in compared):
                wanted |= compared - self.updated or compared
        return frozenset(wanted)

    def take_totals(self, *, has_errors: bool) -> set[Location]:
        """Writes the statements of the `find`s that are only totalled, and gives the places of those that are not."""
        if has_errors:
            return {totals.place for totals in self.totals}
        changing, listed = [WHOLE_DATA.source(self.snapshot.table(each)) for each in self.writes], set()
        # Last first, since one `find` may read the totals of an earlier one.
        for totals in reversed(self.totals):
            if statement := totals.statement("\n".join(self.statements[totals.position :]), changing):
                self.statements[totals.position] = statement
            else:
                listed.add(totals.place)
        return listed

    def body(self, output_sql: str) -> Body:
        loading, storing = [], []
        for column_id, counter in self.counters.items():
            this_column = f"column_id = {quote(column_id)}"
            loading.append(f"SELECT last INTO {counter} FROM tables_counter WHERE {this_column};")
            storing.append(f"UPDATE tables_counter SET last = {counter} WHERE {this_column} AND last <> {counter};")
        return Body(
            declarations="\n".join(self.declarations),
            statements="\n".join([*loading, *self.statements, *storing]),
            output=output_sql,
            reads=frozenset(self.usage.all_tables),
            writes=frozenset(self.writes),
            sends=self.sends,
        )
