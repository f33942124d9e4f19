"""The JSON and text forms of typed values, as SQL."""

from chatrooms.expressions import sql, types
from chatrooms.expressions.values import Value


def to_json(value: Value, time_zone: str, form: str = "jsonb") -> str:
    """jsonb, or SQL NULL when empty. An empty list is ``[]`` unless it is a multi-select.

    For a value that is only to be written out, the ``form`` ``json`` spares converting a single value twice.
    """
    match value.type:
        case types.ObjectType() | types.AttachmentType():
            return value.sql
        case types.DecimalType():
            return f"to_{form}({to_text(value, time_zone)})"
        case types.DatetimeType():
            return f"to_{form}(expr.iso_datetime({value.sql}, {sql.quote(time_zone)}))"
        case types.ListType(multi_select=True):
            return f"nullif(to_jsonb({value.sql}), '[]')"
        case types.ListType(item=item):
            each = to_json(Value("_i.item", item), time_zone)
            return sql.aggregate(value, f"coalesce(jsonb_agg({each}), '[]')")
    return f"to_{form}({sql.identity(value)})"


def from_json(json_sql: str, target: types.Type) -> str:
    """Reads back what ``to_json`` wrote."""
    present = f"nullif({json_sql}, 'null'::jsonb)"
    match target:
        case types.ObjectType() | types.AttachmentType():
            return present
        case types.ListType(item=item):
            each = from_json("_j.item", item)
            return f"ARRAY(SELECT {each} FROM jsonb_array_elements({present}) _j(item))"
        case types.RowType(relation=relation):
            return f"(SELECT _r FROM {relation} _r WHERE _r.id = {from_json(json_sql, target.link)})"
    return _from_text(f"({json_sql} #>> ARRAY[]::text[])", target)


def json_field(object_sql: str, name: str, target: types.Type) -> str:
    if target.sql == "jsonb" or isinstance(target, types.ListType | types.RowType):
        return from_json(f"({object_sql} -> {sql.quote(name)})", target)
    return _from_text(f"({object_sql} ->> {sql.quote(name)})", target)


def to_text(value: Value, time_zone: str) -> str:
    """The value as people read it, in a message or joined text."""
    match value.type:
        case types.TextType():
            return value.sql
        case types.BooleanType():
            return f"({value.sql} IS TRUE)::text"
        case types.DecimalType(scale=scale):
            # A sum keeps the larger scale, so adding 0.00 pads and never rounds.
            return f"(trim_scale({value.sql}) + {0:.{scale}f})::text"
        case types.DateType():
            return f"to_char({value.sql}::timestamp, 'YYYY-MM-DD')"
        case types.DatetimeType():
            return f"expr.datetime_text({sql.wall_clock(value, time_zone)})"
        case types.UserType():
            return sql.user_field(value.sql, "name")
        case types.ListType():
            return joined(value, "', '", time_zone)
    return f"{sql.identity(value)}::text"


def joined(items: Value, separator_sql: str, time_zone: str) -> str:
    each = to_text(Value("_i.item", sql.item_type(items)), time_zone)
    pieces = f"SELECT {each} AS item, {separator_sql} AS separator FROM ({sql.items_query(items)}) _i"
    size = "octet_length(_i.item) + coalesce(octet_length(_i.separator), 0)"
    return sql.gathered(pieces, "string_agg(_i.item, _i.separator)", size)


def _from_text(text_sql: str, target: types.Type) -> str:
    return f"nullif({text_sql}, '')" if target.sql == "text" else f"{text_sql}::{target.sql}"
