"""Shows a stored query, which names things by id, with their current names."""

from contextlib import suppress
from typing import Any

from chatrooms.expressions import ProblemError, Schema, display, field_text
from chatrooms.expressions.syntax.names import walk
from chatrooms.expressions.syntax.nodes import Field, Variable
from chatrooms.expressions.syntax.printer import apply_edits
from chatrooms.tables.queries.checking import tree_of
from chatrooms.tables.queries.compiled import Json


def column_reference(position: int) -> str:
    """How a stored column of an ungrouped query names an earlier one."""
    return f"out_{position + 1}"


def shown(stored: Json, schema: Schema) -> dict[str, Any]:
    """The id of something that has been deleted is kept."""
    query, taken = dict(stored), _record_names(stored, schema)
    if isinstance(source := stored["from"], str):
        with suppress(ProblemError):
            query["from"] = schema.label(schema.table(source))
    else:
        query["from"] = shown(source, schema)
    names = [entry["name"] for key in ("group_by", "select") for entry in stored.get(key) or ()]
    earlier = {column_reference(at): name for at, name in enumerate(names) if taken is not None and name not in taken}
    for key in ("where", "having"):
        if stored.get(key):
            query[key] = display(stored[key], schema)
    for key in ("group_by", "select"):
        if stored.get(key):
            query[key] = [_entry(entry, schema, earlier) for entry in stored[key]]
    if stored.get("order_by"):
        query["order_by"] = [_sort_term(term, schema, names, taken or set()) for term in stored["order_by"]]
    return query


def _record_names(stored: Json, schema: Schema) -> set[str] | None:
    """The names of the table's columns, where each row of the result is one of its records."""
    source = stored["from"]
    if stored.get("group_by") is not None:
        return None
    if not isinstance(source, str):
        return None if source.get("select") else _record_names(source, schema)
    with suppress(ProblemError):
        return {"id", *(column.name for column in schema.table(source).columns)}
    return set()


def _entry(entry: Json, schema: Schema, earlier: dict[str, str]) -> dict[str, Any]:
    fields = (each for each in walk(tree_of(entry["value"])) if isinstance(each, Field))
    own = [each for each in fields if each.subject == Variable("row") and each.name in earlier]
    value = apply_edits(entry["value"], [(each.dot, each.end, field_text(earlier[each.name])) for each in own])
    named = {**entry, "value": display(value, schema)}
    if isinstance(fill := entry.get("fill"), dict):
        named["fill"] = {end: text and display(text, schema) for end, text in fill.items()}
    return named


def _sort_term(term: str, schema: Schema, own_names: list[str], record_names: set[str]) -> str:
    sign = "-" if term.startswith("-") else ""
    path = term.removeprefix(sign)
    if term in own_names or path in own_names:
        return term
    if path in schema.columns_by_id:
        table, column = schema.columns_by_id[path]
        name = table.label(column)
    else:
        name = display(f"$row.{path}", schema).removeprefix("$row.")
    reads_as_another = name in own_names or (sign and sign + name in {*own_names, *record_names})
    return term if reads_as_another else sign + name
