"""From a definition's JSON to its problems, its stored form and the body of its function."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.wording import for_reader
from chatrooms.expressions import Usage, types
from chatrooms.expressions.values import ColumnKey
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.engine.program_sql import INPUTS, Body
from chatrooms.tables.writes.key_order import KeyOrder, key_order
from commands.language import limits, version1
from commands.language.callbacks import check_callbacks
from commands.language.compiling.context import Author, Frame, Site
from commands.language.compiling.function import Function, Library, Reading
from commands.language.definition import Example, OpenDefinition, open_definition
from commands.language.input_fields import InputField
from commands.language.inputs.values import InputReader
from commands.language.problems import Location, Report


@dataclass(frozen=True)
class Compilation:
    """All but `report` and `table_ids` mean something only when the report has no errors."""

    report: Report
    stored: dict[str, Any]
    """The definition with tables, columns and commands named by id."""
    inputs: tuple[InputField, ...]
    output: types.ObjectType
    body: Body
    usage: Usage
    columns_to_index: frozenset[ColumnKey]
    callee_ids: frozenset[str]
    direct_callee_ids: frozenset[str]
    api_tools: dict[str, Location]
    steps: Sequence[object]
    """As version 2 writes them."""
    readings: Sequence[Reading]

    @property
    def table_ids(self) -> list[str]:
        return sorted(self.usage.tables)

    @cached_property
    def output_order(self) -> KeyOrder:
        return key_order(self.output)

    @property
    def inputs_type(self) -> types.ObjectType:
        needed = frozenset(field.name for field in self.inputs if field.must_be_given)
        return types.ObjectType(tuple((field.name, field.value_type) for field in self.inputs), needed)


def compile_definition(
    raw: object,
    snapshot: Snapshot,
    library: Library,
    *,
    command_id: str = "",
    author: Author | None = None,
    reader: Reader | None = None,
) -> Compilation:
    """Without an `author` it compiles a saved definition: rights are not checked, nor are examples."""
    widened: dict[Location, types.Type] = {}
    listed: set[Location] = set()
    passes = 0
    while passes < limits.WIDENING_PASSES:
        function = Function(snapshot, library, widened, reader)
        function.listed = listed
        frame = Frame(function, Report(), open_definition, INPUTS, author, callers=(command_id,))
        site = Site(frame, ("definition",))
        if function.has_room_for(raw):
            definition = open_definition(site, raw)
        else:
            site.error("limit_exceeded", for_reader(limits.TOO_LARGE))
            definition = OpenDefinition.empty(site)
        output = definition.compile({})
        if needing_lists := function.take_totals(has_errors=bool(frame.report.errors)):
            listed |= needing_lists
            widened, passes = {}, 0
        elif function.unsettled is None:
            break
        else:
            passes += 1
    else:
        hint = _("Start each variable with a value of its final type, such as 0.00 for a decimal.")
        frame.report.error(function.unsettled or (), "limit_exceeded", _("Too many variables widen one another."), hint)
    shape = definition.shape
    tools = check_callbacks(site, shape.callbacks or (), shape.triggers or (), shape.output or ())
    if author:
        _check_examples(definition)
        frame.ledger.advise(frame.report, {field.name: field.location for field in definition.inputs})
    assert isinstance(output.type, types.ObjectType)
    return Compilation(
        report=frame.report,
        stored={} if frame.report.errors else _stored(raw, definition),
        inputs=definition.inputs,
        output=output.type,
        body=function.body(output.sql),
        usage=function.usage,
        columns_to_index=function.columns_to_index(),
        callee_ids=frozenset(function.callee_ids),
        direct_callee_ids=frozenset(frame.callee_ids),
        api_tools={tool_id: place.location for tool_id, place in tools.items()},
        steps=definition.steps,
        readings=function.readings,
    )


def _check_examples(definition: OpenDefinition) -> None:
    inputs_are_sound = not any(
        problem.path.startswith("definition.inputs") for problem in definition.site.frame.report.errors
    )
    for index, raw in enumerate(definition.shape.examples or ()):
        place = definition.site.at("examples", index)
        example, reader = place.read(Example, raw), InputReader()
        if example and inputs_are_sound:
            reader.read_object(definition.inputs, example.inputs)
        for fault in reader.faults:
            place.at("inputs", *fault.location).error("invalid_example", fault.message(), fault.hint)


def _stored(raw: object, definition: OpenDefinition) -> dict[str, Any]:
    frame = definition.site.frame
    stored: dict[str, Any] = _rewritten(raw, ("definition",), frame)
    if definition.shape.version == 1:
        steps = _rewritten(definition.steps, ("definition", "steps"), frame)
        stored["actions"] = version1.with_names_of(stored["actions"], steps)
    return stored


def _rewritten(written: Any, location: Location, frame: Frame) -> Any:
    value = frame.stored_values.get(location, written)
    if isinstance(value, list):
        return [_rewritten(item, (*location, index), frame) for index, item in enumerate(value)]
    if isinstance(value, dict):
        places = {key: (*location, key) for key in value}
        return {frame.stored_keys.get(places[key], key): _rewritten(value[key], places[key], frame) for key in value}
    return value
