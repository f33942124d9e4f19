"""Small pieces of SQL that the rest of the compiler shares.

A fixed alias such as ``_i`` wraps only SQL that cannot mean an outer one of that name.
"""

import re
from collections.abc import Callable

from chatrooms.core.wording import pack
from chatrooms.expressions.types import DATE, TEXT, DatetimeType, ListType, RowType, Type
from chatrooms.expressions.values import Term, Value

_NEEDS_ESCAPE = re.compile(r"[\\%${}\x01-\x1f]")
_NAME = re.compile(r'\w+|"\w+"')
_NAME_OR_PATH = re.compile(r"[\w.]+")


def quote(text: str) -> str:
    """A text literal that is also inert in a psycopg template and in a dollar-quoted body."""
    doubled = text.replace("'", "''")
    escaped = _NEEDS_ESCAPE.sub(lambda found: f"\\{ord(found[0]):03o}", doubled)
    return f"'{doubled}'" if escaped == doubled else f"E'{escaped}'"


def fail(code: str, message: str, result: Type) -> str:
    return f"expr.fail({quote(code)}, {quote(pack(message))})::{result.sql}"


def is_cheap(sql: str) -> bool:
    """Whether it can be repeated without doing any work twice."""
    return bool(_NAME_OR_PATH.fullmatch(sql))


def member(row_sql: str, name: str) -> str:
    return f"{row_sql}.{name}" if _NAME.fullmatch(row_sql) else f"({row_sql}).{name}"


def identity(value: Value) -> str:
    """What makes two values the same: a row's id, or else the value."""
    return member(value.sql, "id") if isinstance(value.type, RowType) else value.sql


def wall_clock(moment: Value, time_zone: str) -> str:
    """A date or datetime as a local timestamp."""
    if isinstance(moment.type, DatetimeType):
        return f"({moment.sql} AT TIME ZONE {quote(time_zone)})"
    return f"{moment.sql}::timestamp"


def local_date(moment: Value, time_zone: str) -> Term:
    sql = moment.sql if moment.type == DATE else f"{wall_clock(moment, time_zone)}::date"
    return Term(sql, DATE, moment.required)


def item_type(items: Value) -> Type:
    assert isinstance(items.type, ListType)
    return items.type.item


def items_query(items: Value, alias: str = "item") -> str:
    """A query with one column, ``item``, over a list, in order."""
    if isinstance(items, Term) and items.items and alias == "item":
        return items.items
    return f"SELECT unnest({items.sql}) AS {alias}"


def list_from_query(query: str, item: Type) -> Term:
    return Term(f"ARRAY({query})", ListType(item), items=query)


def map_items(items: Value, change: Callable[[Term], Value], alias: str = "_i") -> Term:
    """The list with each item changed. Items that become lists are flattened."""
    changed = change(Term(f"{alias}.item", item_type(items)))
    sql, item = changed.sql, changed.type
    if isinstance(item, ListType):
        sql, item = f"unnest({sql})", item.item
    return list_from_query(f"SELECT {sql} AS item FROM {fenced_items(items)} {alias}", item)


def fenced_items(items: Value) -> str:
    """A list's items for FROM. The planner may neither copy their SQL into each use nor reorder filters across it."""
    return f"(SELECT _i.item FROM ({items_query(items)}) _i OFFSET 0)"


def aggregate(items: Value, call: str) -> str:
    """``call`` is an aggregate over ``_i.item``."""
    return f"(SELECT {call} FROM ({items_query(items)}) _i)"


def is_text_or_list(type: Type) -> bool:
    return type == TEXT or isinstance(type, ListType)


def may_be_large(item: Type) -> bool:
    return item.sql in ("text", "jsonb") or isinstance(item, RowType)


def size_of(item: Value) -> str:
    """In bytes. Text is counted as it is in memory, not as it is compressed in a table."""
    return f"{'octet_length' if item.type.sql == 'text' else 'pg_column_size'}({item.sql})"


def within(value_sql: str, most_bytes: int) -> str:
    return f"expr.within({value_sql}, {most_bytes})"


def gathered(query: str, call: str, size_sql: str) -> str:
    """An aggregate over the rows ``_i`` of a query, which fails once their sizes add up to more than the limit."""
    return f"(SELECT {call} FROM (SELECT * FROM ({query}) _i OFFSET 0) _i HAVING expr.total_size({size_sql}) >= 0)"


def bounded(items: Term) -> Term:
    """For a list that may be far larger than what it is made from."""
    call = f"coalesce(array_agg(_i.item), ARRAY[]::{items.type.sql})"
    return Term(gathered(items_query(items), call, size_of(Value("_i.item", item_type(items)))), items.type)


def user_field(user_sql: str, name: str) -> str:
    selected = {
        "name": "coalesce(nullif(_u.display_name, ''), _u.username)::text",
        "role": "_u.role::text",
        "department": "(SELECT _d.name::text FROM core_department _d WHERE _d.id = _u.department_id)",
    }[name]
    return f"(SELECT {selected} FROM core_user _u WHERE _u.id = {index_key(user_sql)})"


def index_key(sql: str) -> str:
    """Wrap a lookup key that may fail in a subquery. Such a key is volatile, and PostgreSQL would not use an index."""
    return f"(SELECT {sql})" if "expr.fail(" in sql else sql
