"""The shape of an input's declaration, and its checking."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import Field, WithJsonSchema
from pydantic_core import SchemaError

from chatrooms.expressions import Column, column_type, did_you_mean, types
from chatrooms.tables.schema.column_types import COLUMN_TYPES, LIST, BadValue, ColumnType, Target
from chatrooms.tables.schema.column_types.base import DEFAULT_SCALE
from chatrooms.tables.schema.column_types.scalars import MAX_SCALE
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from commands.language import limits
from commands.language.compiling.context import Site
from commands.language.input_fields import INPUT_TYPES, InputField
from commands.language.inputs.patterns import is_portable
from commands.language.inputs.values import InputReader
from commands.language.parts import Expression, Part, Unread


def _types_that(has: Callable[[ColumnType], bool]) -> tuple[str, ...]:
    return tuple(kind.name for kind in (LIST, *COLUMN_TYPES.values()) if has(kind))


_FREE_TEXT = _types_that(lambda kind: kind.free_text)
_BOUNDED = _FREE_TEXT + _types_that(lambda kind: kind.is_list) + _types_that(lambda kind: kind.is_ordered)
_KEY_TYPES = {
    "min": _BOUNDED,
    "max": _BOUNDED,
    "pattern": _FREE_TEXT,
    "scale": _types_that(lambda kind: kind.has_scale),
    "options": _types_that(lambda kind: kind.has_options),
    "table": _types_that(lambda kind: kind.holds_link),
    "where": _types_that(lambda kind: kind.holds_link),
    "fields": (LIST.name,),
    "of": (LIST.name,),
}
_ITEM_KEYS = ("pattern", "scale", "options", "table", "where")
_OTHER_NAMES = {"string": "text", "number": "decimal", "float": "decimal", "int": "integer", "array": "list"}


class ColumnName(Part):
    table: str
    column: str


class Item(Part):
    """The type of an input, or of the items of a list."""

    type: Annotated[str, WithJsonSchema({"enum": list(INPUT_TYPES)})] | None = None
    like: Unread[ColumnName] | None = Field(None, description="Follows this column's type, options and scale.")
    min: Any = None
    max: Any = None
    pattern: str | None = Field(None, max_length=limits.PATTERN_CHARACTERS)
    scale: int | None = Field(None, ge=0, le=MAX_SCALE)
    options: list[str] | None = None
    table: str | None = None
    where: Expression = None


class Input(Item):
    name: str = Field(max_length=100)
    label: str | None = Field(None, max_length=200)
    description: str | None = Field(None, max_length=2000)
    required: bool = True
    default: Any = None
    fields: list[Unread["Input"]] | None = Field(None, max_length=limits.INPUTS)
    item: Unread[str | Item] | None = Field(None, alias="of")


def named_column(site: Site, raw: object) -> tuple[SnapshotTable, SnapshotColumn] | None:
    named = site.read(ColumnName, raw)
    table = named and site.at("table").table(named.table)
    column = named and table and site.at("column").column(table, named.column)
    if not (table and column):
        return None
    site.at("column").store(column.id)
    return table, column


def declare_inputs(site: Site, written: Sequence[object], depth: int = 1) -> tuple[InputField, ...]:
    declared: dict[str, InputField] = {}
    for index, raw in enumerate(written):
        place = site.at(index)
        input = place.read(Input, raw)
        if input is None:
            continue
        field = _declare(place, input, depth)
        if input.name in declared:
            place.at("name").error(
                "duplicate_name", _("There is already an input named '{input}'.").format(input=input.name)
            )
        elif place.at("name").accepts_name(input.name):
            declared[input.name] = field
    return tuple(declared.values())


def _declare(site: Site, input: Input, depth: int) -> InputField:
    field = _list(site, input, depth) if input.type == "list" else _single(site, input)
    field = replace(field, name=input.name, label=input.label, description=input.description, required=input.required)
    if input.default is None or field.value_type == types.UNKNOWN:
        return field
    if Target.FILES in field.targets_within:
        site.at("default").error("invalid_default", _("An input that takes files cannot have a default."))
        return field
    reader = InputReader()
    default = reader.read(replace(field, required=False), input.default, ("default",))
    for fault in reader.faults:
        hint = _("A default is a JSON value, not an expression. For one that varies, use coalesce(…) in a step.")
        site.at(*fault.location).error("invalid_default", f"The {fault.message()}", hint)
    return field if reader.faults else replace(field, default=default)


def _unknown(site: Site) -> InputField:
    return InputField("", "text", types.UNKNOWN, site.location)


def _single(site: Site, item: Item) -> InputField:
    column = _followed_column(site, item) if item.like is not None else _described_column(site, item)
    if column is None:
        return _unknown(site)
    _refuse_foreign_keys(site, item, column.type)
    field = InputField(
        name="",
        type=column.type,
        value_type=site.function.snapshot.stored_type(column),
        location=site.location,
        time_zone=site.time_zone,
        scale=column.scale,
        options=column.options,
        table_id=column.link_table_id,
        where=item.where if column.link_table_id else None,
    )
    return _with_pattern(site, _with_bounds(site, field, item), item)


def _followed_column(site: Site, item: Item) -> Column | None:
    for key in ("type", "options", "scale", "table"):
        if getattr(item, key) is not None:
            site.at(key).error(
                "invalid_shape", _("`like` already settles '{key}'.").format(key=key), _("Keep one of them.")
            )
    found = named_column(site.at("like"), item.like)
    if found is None:
        return None
    table, column = found
    if not column.is_writable:
        held = column_type(site.function.snapshot, table, column)
        site.at("like").error(
            "invalid_shape",
            _("{column} is read-only.").format(column=column.name),
            _("Give a type instead: it is {held}.").format(held=held),
        )
        return None
    if column.link_table_id:
        author = site.frame.author
        if author and column.link_table_id not in author.manages:
            site.at("like").error(
                "forbidden", _("You do not manage the table that {column} links to.").format(column=column.name)
            )
            return None
        site.use(column.link_table_id)
    return column


def _described_column(site: Site, item: Item) -> Column | None:
    if item.type is None:
        site.at("type").error("missing_key", _("An input needs 'type' or 'like'."), did_you_mean("", INPUT_TYPES))
        return None
    if item.type not in INPUT_TYPES:
        hint = did_you_mean(_OTHER_NAMES.get(item.type, item.type), INPUT_TYPES)
        site.at("type").error("unknown_type", _("'{type}' is not an input type.").format(type=item.type), hint)
        return None
    column = SnapshotColumn("", "", item.type, scale=DEFAULT_SCALE if item.scale is None else item.scale)
    if column.kind.has_options:
        if not item.options or not all(item.options):
            hint = _("List them, or use `like` to follow a column's.")
            site.at("options").error(
                "missing_key", _("A {type} input needs 'options', none of them empty.").format(type=item.type), hint
            )
            return None
        return replace(column, options=tuple(dict.fromkeys(item.options)))
    if column.kind.holds_link:
        if item.table is None:
            site.at("table").error("missing_key", _("A link input needs 'table'."))
            return None
        table = site.at("table").table(item.table)
        return replace(column, link_table_id=table.id) if table else None
    return column


def _list(site: Site, input: Input, depth: int) -> InputField:
    if depth > limits.LIST_NESTING:
        site.error(
            "limit_exceeded", _("List inputs can be nested at most {limit} deep.").format(limit=limits.LIST_NESTING)
        )
        return _unknown(site)
    if bool(input.fields) == (input.item is not None) or input.like is not None:
        hint = _("'fields' gives a list of objects; 'of' gives a list of one type, such as \"text\".")
        site.error("invalid_shape", _("A list input needs either 'fields' or 'of'."), hint)
        return _unknown(site)
    _refuse_foreign_keys(site, input, "list", _ITEM_KEYS if isinstance(input.item, str) else ())
    field = InputField("", "list", types.UNKNOWN, site.location)
    if input.fields:
        fields = declare_inputs(site.at("fields"), input.fields, depth + 1)
        return _with_bounds(site, replace(field, fields=fields, value_type=types.ListType(object_type(fields))), input)
    item = _item(site, input)
    if item.value_type == types.UNKNOWN:
        return _unknown(site)
    return _with_bounds(site, replace(field, of=item, value_type=types.ListType(item.value_type)), input)


def _item(site: Site, input: Input) -> InputField:
    """`of` is a declaration, or a type's name whose `options`, `table` and so on stand beside it."""
    item, place = None, site.at("of")
    if not isinstance(input.item, str):
        item = place.read(Item, input.item)
    elif input.item in INPUT_TYPES:
        item, place = Item.model_construct(type=input.item, **{key: getattr(input, key) for key in _ITEM_KEYS}), site
    else:
        place.error(
            "unknown_type",
            _("'{item}' is not an input type.").format(item=input.item),
            did_you_mean(input.item, INPUT_TYPES),
        )
    field = _single(place, item) if item and item.type != "list" else _unknown(site)
    if isinstance(field.value_type, types.ListType) or (item and item.type == "list"):
        site.at("of").error(
            "invalid_shape", _("A list cannot hold lists."), _("Use 'fields', with a list as one field.")
        )
        return _unknown(site)
    return field


def object_type(fields: Sequence[InputField]) -> types.ObjectType:
    required = frozenset(field.name for field in fields if field.required)
    return types.ObjectType(tuple((field.name, field.value_type) for field in fields), required)


def _refuse_foreign_keys(site: Site, item: Item, type_name: str, excused: Sequence[str] = ()) -> None:
    written = {info.alias or name: getattr(item, name) for name, info in type(item).model_fields.items()}
    for key, type_names in _KEY_TYPES.items():
        if written.get(key) is not None and type_name not in type_names and key not in excused:
            hint = _("It is for: {names}.").format(names=", ".join(type_names))
            site.at(key).error(
                "unknown_key",
                _("An input of type {type_name} takes no '{key}'.").format(type_name=type_name, key=key),
                hint,
            )


def _with_bounds(site: Site, field: InputField, item: Item) -> InputField:
    if field.type not in _BOUNDED:
        return field
    field = replace(field, min=_bound(site.at("min"), field, item.min), max=_bound(site.at("max"), field, item.max))
    lowest, highest = field.bounds
    if lowest is not None and highest is not None and lowest > highest:
        site.at("min").error("invalid_shape", _("'min' is greater than 'max', so no value would do."))
    return field


def _bound(site: Site, field: InputField, written: Any) -> Any:
    if written is None:
        return None
    try:
        if not field.kind.has_length:
            return field.kind.to_json(field.kind.read(written, field.rules), field.rules)
        if type(written) is not int or written < 0:
            raise BadValue(_("is a length here, so it must be a whole number from 0"))
    except BadValue as error:
        site.error("invalid_shape", f"'{site.location[-1]}' {error}.")
        return None
    return written


def _with_pattern(site: Site, field: InputField, item: Item) -> InputField:
    if not item.pattern or not field.kind.free_text:
        return field
    patterned = replace(field, pattern=item.pattern)
    try:
        if patterned.matcher and is_portable(item.pattern):
            return patterned
    except SchemaError:
        pass
    hint = _("Use classes, groups, |, ^, $, \\d, \\w, \\s, \\b and repeats up to 255; no flags, look-around or \\p.")
    site.at("pattern").error("invalid_pattern", _("This is not a regular expression that commands support."), hint)
    return field
