"""A command's `output`, and the `{from, fields}` lists that it and a `call` may hold."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from pydantic import Field

from chatrooms.expressions import Value, field_text, gathered, items_query, quote, to_json, types
from commands.language import limits
from commands.language.compiling.context import UNKNOWN, Site
from commands.language.parts import Expression, Part, Unread


class ObjectList(Part):
    """One object for each item of `from`. In `fields`, `$item` is that item."""

    source: Expression = Field(alias="from")
    fields: Unread[dict[str, Expression] | list[str]]


def compile_output(site: Site, output: Mapping[str, Any]) -> Value:
    result, fields = site.function.declare("jsonb"), []
    site.emit(f"{result} := '{{}}';")
    for name, source in output.items():
        site.at(name).mark("output")
        json_sql, held = compile_json(site.at(name), source)
        site.emit(f"{result} := {result} || jsonb_build_object({quote(name)}, {json_sql});")
        fields.append((name, held))
    return Value(result, types.ObjectType(tuple(fields)), True)


def compile_json(site: Site, source: Any, depth: int = 1) -> tuple[str, types.Type]:
    """The jsonb SQL of an expression or of a `{from, fields}`, and the type that it reads back as."""
    if isinstance(source, dict):
        return _object_list(site, source, depth)
    compiled = site.value(source)
    return to_json(compiled.term, site.time_zone), _without_rows(compiled.type)


def _object_list(site: Site, raw: dict[str, Any], depth: int) -> tuple[str, types.Type]:
    if depth > limits.LIST_NESTING:
        site.error("limit_exceeded", _("Lists can be nested at most {limit} deep.").format(limit=limits.LIST_NESTING))
        return UNKNOWN.sql, UNKNOWN.type
    wanted = site.read(ObjectList, raw)
    assert wanted
    items = site.at("from").value(wanted.source)
    item = Value(f"o{depth}.item", item_type(site.at("from"), items.type))
    inside = site.at("fields").lending(item=item, row=item)
    written = _named_fields(inside, wanted.fields)
    fields = {name: compile_json(inside.at(name), source, depth + 1) for name, source in written.items()}
    each = " || ".join(f"jsonb_build_object({quote(name)}, {json_sql})" for name, (json_sql, _held) in fields.items())
    objects = f"SELECT {each} AS item FROM ({items_query(items.term)} OFFSET 0) o{depth}"
    return (
        gathered(objects, "coalesce(jsonb_agg(_i.item), '[]')", "pg_column_size(_i.item)"),
        types.ListType(types.ObjectType(tuple((name, held) for name, (_sql, held) in fields.items()))),
    )


def _named_fields(site: Site, fields: object) -> dict[str, Any]:
    if isinstance(fields, list) and all(isinstance(name, str) for name in fields):
        # Saved in the longer form, so that renaming a column does not rename a key of the output.
        fields = {name: "$item" + (".id" if name == "id" else field_text(name)) for name in fields}
        site.store(fields)
    if isinstance(fields, dict) and 0 < len(fields) <= limits.OUTPUTS:
        return fields
    message = _("'fields' maps 1 to {limit} names to expressions.").format(limit=limits.OUTPUTS)
    site.error("invalid_shape", message, _('For example {"sku": "$item.SKU"}.'))
    return {}


def item_type(site: Site, listed: types.Type) -> types.Type:
    if isinstance(listed, types.ListType):
        return listed.item
    if listed != types.UNKNOWN:
        hint = _("Use a list input, the result of a `find`, or a list such as [a, b].")
        site.error("type_mismatch", _("This is {listed}, where a list is needed.").format(listed=listed), hint)
    return types.UNKNOWN


def _without_rows(held: types.Type) -> types.Type:
    if isinstance(held, types.ListType) and isinstance(held.item, types.RowType):
        return types.ListType(held.item.link)
    return held.link if isinstance(held, types.RowType) else held
