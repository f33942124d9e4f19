"""A place in a definition, with what is in scope there. Steps check and compile themselves through it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Protocol

from django.utils.translation import gettext as _

from chatrooms.core.places import place_in_words
from chatrooms.expressions import (
    Column,
    Compiled,
    ProblemError,
    Scope,
    Usage,
    Value,
    compile_condition,
    compile_expression,
    compile_template,
    did_you_mean,
    quote,
    types,
)
from chatrooms.expressions.values import FAILED, ColumnKey
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.writes.engine.program_sql import NOW, USER, refuse_sql, step_marker
from commands.language.compiling.advice import Binding, Ledger
from commands.language.compiling.function import Function, Reading
from commands.language.input_fields import InputField
from commands.language.parts import AnyPart, read_part
from commands.language.problems import Location, Position, Report

RESERVED_NAMES = ("input", "row", "user", "now", "today")
UNKNOWN = Value("NULL", types.UNKNOWN)
CALLER = {"user": Value(USER, types.USER, True), "now": Value(NOW, types.DATETIME, True)}


@dataclass(frozen=True)
class Author:
    """The tables that whoever is saving may use, and those whose names they may be told."""

    manages: frozenset[str]
    reads: frozenset[str]


class Compilable(Protocol):
    """A definition whose inputs are known and whose steps are still to be compiled."""

    @property
    def inputs(self) -> tuple[InputField, ...]: ...

    def compile(self, given_types: Mapping[str, types.Type]) -> Value: ...


@dataclass
class Frame:
    """One definition: the command's own, or that of a callee, which is compiled in place of its `call`."""

    function: Function
    report: Report
    open_definition: Callable[["Site", object], Compilable]
    """For a `call`. The compiler hands it down, since a definition is made of steps."""
    arguments: str
    """The jsonb variable that holds the inputs as they were given."""
    author: Author | None = None
    callers: tuple[str, ...] = ()
    """The ids of this command and of those that led to it."""
    called_at: Location = ()
    inputs: dict[str, Value] = field(default_factory=dict)
    omissible: set[str] = field(default_factory=set)
    grants: set[tuple[ColumnKey, ColumnKey]] = field(default_factory=set)
    table_ids: set[str] = field(default_factory=set)
    callee_ids: set[str] = field(default_factory=set)
    ledger: Ledger = field(default_factory=Ledger)
    stored_values: dict[Location, Any] = field(default_factory=dict)
    stored_keys: dict[Location, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Site:
    frame: Frame
    location: Location
    names: dict[str, Binding] = field(default_factory=dict)
    loops: tuple[Location, ...] = ()
    locals: dict[str, Value] = field(default_factory=dict)
    """`$row` and the like, which one key of a step lends to its expression."""
    mentioned: set[str] = field(default_factory=set)
    """The names that this step's expressions have used so far."""

    @property
    def function(self) -> Function:
        return self.frame.function

    @property
    def time_zone(self) -> str:
        return self.function.snapshot.time_zone

    def at(self, *keys: str | int) -> "Site":
        return Site(self.frame, (*self.location, *keys), self.names, self.loops, self.locals, self.mentioned)

    def lending(self, **values: Value) -> "Site":
        return replace(self, locals=self.locals | values)

    def inner_block(self) -> "Site":
        return replace(self, names=dict(self.names))

    def read(self, shape: type[AnyPart], raw: object) -> AnyPart | None:
        return read_part(shape, raw, self.location, self.frame.report)

    def error(self, error: str, message: str, hint: str | None = None) -> None:
        self.frame.report.error(self.location, error, message, hint)

    def report(self, error: ProblemError) -> None:
        self.error(error.problem.error, error.problem.message, error.problem.hint)

    def advise(self, error: str, message: str, hint: str | None = None) -> None:
        self.frame.report.advise(self.location, error, message, hint)

    def store(self, value: Any) -> None:
        """What is saved here in place of what was written."""
        self.frame.stored_values[self.location] = value

    def emit(self, *statements: str) -> None:
        self.function.statements.extend(statements)

    def mark(self, step: str | None = None) -> None:
        """A failure from here on is reported at this place. A callee's is reported at its `call`."""
        if not self.frame.called_at:
            self.emit(step_marker(self.frame.report.path(self.location), step))

    def refuse_if(self, condition_sql: str, error: str, message_sql: str) -> None:
        self.emit(f"IF {condition_sql} THEN {refuse_sql(error, message_sql)} END IF;")

    def variable(self, type: types.Type, required: bool = False) -> Value:
        return Value(self.function.declare(type.sql), type, required)

    def table(self, name_or_id: str) -> SnapshotTable | None:
        snapshot, author = self.function.snapshot, self.frame.author
        try:
            table = snapshot.table(name_or_id)
        except ProblemError as error:
            problem, hint = error.problem, error.problem.hint
            if author and problem.error == "unknown_table":
                hint = did_you_mean(name_or_id, (each.name for each in snapshot.tables if each.id in author.reads))
            self.error(problem.error, problem.message, hint)
            return None
        if author and table.id not in author.manages:
            if self.function.reader:
                self.error("forbidden", _("You may not read the table {name}.").format(name=name_or_id))
            else:
                hint = _("A command may only use tables that its author manages.")
                self.error("forbidden", _("You do not manage the table {name}.").format(name=name_or_id), hint)
            return None
        self.store(table.id)
        self.use(table.id)
        self._note(Usage(tables={table.id}, all_tables={table.id}))
        return table

    def visible(self, table: SnapshotTable) -> SnapshotTable:
        """With only the columns that the steps can name."""
        return self.function.reader.visible(table) if self.function.reader else table

    def column(self, table: SnapshotTable, name_or_id: str) -> SnapshotColumn | None:
        try:
            column = self.visible(table).column(name_or_id)
        except ProblemError as error:
            self.report(error)
            return None
        self.use(table.id, column.id)
        return column

    def use(self, table_id: str, column_id: str | None = None) -> None:
        self.function.usage.read(table_id, column_id)
        self.frame.table_ids.add(table_id)

    @property
    def scope(self) -> Scope:
        named = {name: binding.value for name, binding in self.names.items()}
        return Scope(
            self.function.snapshot,
            self.function.sight,
            {"input": self.frame.inputs, **CALLER, **named, **self.locals},
            strict=True,
            readable=self.frame.author.manages if self.frame.author else None,
        )

    def value(self, source: Any, into: types.Type | Column | None = None) -> Compiled:
        return self.accept(source, self.trial(source, into))

    def trial(self, source: Any, into: types.Type | Column | None = None) -> Compiled:
        """Compiles an expression to learn its type. Nothing is reported or recorded until it is accepted."""
        return compile_expression(source, self.scope, into) if _is_expression(source) else _NOT_AN_EXPRESSION

    def condition(self, source: Any, *, lenient: bool = False) -> Compiled:
        scope = self.scope.lenient() if lenient else self.scope
        return self.accept(source, compile_condition(source, scope) if _is_expression(source) else _NOT_AN_EXPRESSION)

    def message(self, template: str | None, otherwise: str = "") -> str:
        return self.accept(template, compile_template(template, self.scope)).sql if template else quote(otherwise)

    def accept(self, source: Any, compiled: Compiled) -> Compiled:
        if not _is_expression(source):
            hint = _("A list is written inside the string, such as \"['a', 'b']\".")
            self.error("invalid_shape", _("This must be an expression string, a number, a boolean or null."), hint)
        for problem in compiled.problems:
            spans = isinstance(source, str) and problem.end > 0
            position = Position(start=problem.start, end=problem.end) if spans else None
            self.frame.report.error(self.location, problem.error, problem.message, problem.hint, position=position)
        if isinstance(source, str):
            self.store(compiled.stored)
        self.record(compiled.usage, compiled.stored)
        return compiled

    def _note(self, usage: Usage, stored: str = "") -> None:
        self.function.readings.append(Reading(self.frame.called_at, self.location, usage, stored))

    def record(self, usage: Usage, stored: str = "") -> None:
        self._note(usage, stored)
        for part, used in vars(usage).items():
            getattr(self.function.usage, part).update(used)
        self.frame.table_ids |= usage.tables
        for name, *path in usage.references:
            self.mentioned.add(name)
            if name == "input":
                self.frame.ledger.inputs_read.update(path)
            elif name in self.names:
                self.names[name].is_read = True

    @property
    def follows_caller(self) -> bool:
        """Whether what this step has used so far depends on the inputs, or on who runs it."""
        return any(
            name in ("input", "user") or (name in self.names and self.names[name].from_input) for name in self.mentioned
        )

    def was_given(self, compiled: Compiled) -> str | None:
        """When the expression is exactly an optional input: the SQL that tells whether it was given."""
        match compiled.reference:
            case ("input", name) if name in self.frame.omissible:
                return f"{self.frame.arguments} ? {quote(name)}"
            case (holder, name) if holder in self.names:
                item = self.names[holder].value
                if isinstance(item.type, types.ObjectType) and name not in item.type.required:
                    return f"{item.sql} ? {quote(name)}"
        return None

    def define(self, name: str | None, value: Value, key: str = "name") -> Binding:
        """Lets the later steps of this block read `value` as `$name`."""
        binding = Binding(name or "", value, self.location, self.loops, from_input=self.follows_caller)
        binding.writes_before = len(self.frame.ledger.writes)
        if name is None or not self.at(key).accepts_name(name):
            return binding
        if name in RESERVED_NAMES:
            self.at(key).error(
                "reserved_name", _("${name} already has a meaning.").format(name=name), _("Choose another name.")
            )
        elif name in self.names:
            first = place_in_words(self.frame.report.path(self.names[name].location))
            hint = _("Use a `set` step to change a variable, or choose another name.")
            self.at(key).error(
                "duplicate_name", _("${name} is already defined, at {first}.").format(name=name, first=first), hint
            )
        else:
            self.names[name] = binding
        return binding

    def accepts_name(self, name: str) -> bool:
        if not name.isidentifier():
            hint = _("Use letters, digits and _, with no $ or spaces, and do not start with a digit.")
            self.error("invalid_name", _("'{name}' cannot be a name.").format(name=name), hint)
        return name.isidentifier()


_NOT_AN_EXPRESSION = Compiled(FAILED, "", (), Usage())


def _is_expression(source: Any) -> bool:
    return source is None or isinstance(source, str | int | float | Decimal)
