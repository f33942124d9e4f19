"""The ways in which a person could fill in a command's inputs, whatever the model called and made of them."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import product
from typing import Any

from commands.schemas import InputField
from composer.agent.relevance import terms
from composer.evaluation.cases import Input, Row
from composer.evaluation.rooms import Records, Room, find_record
from composer.evaluation.values import ANYTHING

Fill = Callable[[Any], Any]

_NO_SUCH_ID = 2**40


def ways_to_fill(room: Room, inputs: dict[str, Input], fields: Sequence[InputField]) -> Iterator[Fill]:
    """Each way turns a trial's `given` into the command's inputs."""
    choices = [
        [
            *((field, fill) for field in fields if _may_be(name, field, inputs) for fill in _fills(room, spec, field)),
            *([None] if spec.optional else []),
        ]
        for name, spec in inputs.items()
    ]
    required = {field.name for field in fields if field.must_be_given}
    for chosen in product(*choices):
        pairs = {name: choice for name, choice in zip(inputs, chosen, strict=True) if choice}
        used = {field.name for field, _fill in pairs.values()}
        if len(used) == len(pairs) and required <= used:
            yield _fill_object(pairs)


def _fill_object(pairs: dict[str, tuple[InputField, Fill]]) -> Fill:
    def fill_object(given: Row) -> Row:
        return {field.name: fill(given[name]) for name, (field, fill) in pairs.items() if given.get(name) is not None}

    return fill_object


def _may_be(name: str, field: InputField, inputs: dict[str, Input]) -> bool:
    """Whether the case's input could be this field.

    It cannot if the field's name or label clearly means another input, as `from` does in a transfer.
    """
    if field.name in inputs:
        return field.name == name
    for caption in (field.name, field.label or ""):
        if named := [other for other, spec in inputs.items() if any(says(caption, word) for word in spec.words)]:
            return name in named or not inputs[name].words
    return True


def says(caption: str, word: str) -> bool:
    return terms(word) <= terms(caption) if word.isascii() else word in caption


def _fills(room: Room, spec: Input, field: InputField) -> Iterator[Fill]:
    if spec.fields:
        yield from map(_fill_each, _item_fills(room, spec, field))
    elif spec.record == ANYTHING and field.table_id:
        yield _fill_by_any_cell(room, field.table_id)
    elif spec.record not in (None, ANYTHING):
        yield from _record_fills(room, spec.record or "", field)
    elif not field.kind.holds_link and not field.fields:
        yield lambda value: _typed(value, field)


def _fill_each(fill: Fill) -> Fill:
    return lambda items: [fill(item) for item in items]


def _item_fills(room: Room, spec: Input, field: InputField) -> Iterator[Fill]:
    if field.fields:
        yield from ways_to_fill(room, spec.fields, field.fields)
    elif field.of and len(spec.fields) == 1:
        ((name, only),) = spec.fields.items()
        yield from (_fill_from(name, fill) for fill in _fills(room, only, field.of))


def _fill_from(name: str, fill: Fill) -> Fill:
    return lambda item: fill(item[name])


def _record_fills(room: Room, table_name: str, field: InputField) -> Iterator[Fill]:
    table = room.table(table_name)
    records = room.state({table.id})[table_name]
    if field.kind.is_whole_number or field.table_id == table.id:
        yield lambda name: find_record(records, name) or _NO_SUCH_ID
    if field.kind.can_name_record:
        for key, column in room.columns(table).items():
            values = {str(row[key]) for row in records.values() if row[key] is not None}
            if column.kind.can_name_record and len(values) == len(records):
                yield _fill_by_key(records, key, field)


def _fill_by_any_cell(room: Room, table_id: str) -> Fill:
    """For a table that the model made, whose columns the case cannot know."""

    def fill(name: Any) -> int:
        (records,) = room.state({table_id}).values()
        return next((id_ for id_, row in records.items() if str(name) in map(str, row.values())), _NO_SUCH_ID)

    return fill


def _fill_by_key(records: Records, key: str, field: InputField) -> Fill:
    def fill(name: Any) -> Any:
        record_id = find_record(records, name)
        return _typed(records[record_id][key] if record_id else name, field)

    return fill


def _typed(value: Any, field: InputField) -> Any:
    """As a form would send it."""
    if (field.kind.is_text or field.kind.is_single_choice) and type(value) in (int, Decimal):
        value = str(value)
    if field.kind.is_single_choice:
        return next((option for option in field.options if option.casefold() == str(value).casefold()), value)
    return value
