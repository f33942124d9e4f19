"""Keeps the filter of a shared view, tile or answer from quoting a record to someone who cannot see that record.

A test such as `$row.Customer = 'Acme'` is told only to those who can see a record that passes it. For anyone else it
is false in every row, so `false` stands in its place and gives them the same result. Which it is depends only on what
they can see.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Protocol
from uuid import UUID

from chatrooms.core.errors import Refusal
from chatrooms.expressions import parse, print_expression
from chatrooms.expressions.syntax.names import free_names, walk, with_children
from chatrooms.expressions.syntax.nodes import Binary, Field, ListOf, Literal, Node
from chatrooms.expressions.syntax.patterns import TEXT_TESTS, is_call
from chatrooms.tables.queries.compiled import CompiledQuery, Json
from chatrooms.tables.queries.compiler import check_query
from chatrooms.tables.reads.descriptions import value_kind
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.results.running import run_query
from chatrooms.tables.saved_views.models import SavedView

_MATCHES = {"=": "=", "!=": "=", "in": "in", "not in": "in"}


class Authored(Protocol):
    @property
    def author_id(self) -> UUID | None: ...


def seen_query(reader: Reader, view: SavedView, query: Json | None = None) -> dict[str, Any]:
    """The view's query, as this person may be told of it. Whatever shows or runs a saved view starts from this."""
    return without_quotes(reader, view, query or view.query)


def without_quotes(
    reader: Reader, saved: Authored, query: Json, inputs: Json | None = None, narrowed: Json | None = None
) -> dict[str, Any]:
    """The same for any query that a view, a dashboard or a message holds.

    `narrowed` is the same query under a dashboard's filters, which change the rows that an outer query tests.
    """
    if not _may_quote(reader, saved):
        return dict(query)
    return checked_without_quotes(reader, saved, query, check_query(query, reader, inputs), inputs, narrowed)


def checked_without_quotes(
    reader: Reader,
    saved: Authored,
    query: Json,
    compiled: CompiledQuery,
    inputs: Json | None = None,
    narrowed: Json | None = None,
) -> dict[str, Any]:
    """For a caller that has checked the query already."""
    if not _may_quote(reader, saved) or compiled.report.found:
        return dict(query)
    tables = map(reader.snapshot.table, {compiled.table.id, *compiled.usage.all_tables})
    return _unquoted(reader, inputs, query, narrowed or query) if any(map(reader.is_bound_in, tables)) else dict(query)


def _may_quote(reader: Reader, saved: Authored) -> bool:
    return bool(reader.ruled_ids) and saved.author_id != reader.access.user_id


def _unquoted(reader: Reader, inputs: Json | None, query: Json, narrowed: Json) -> dict[str, Any]:
    told = dict(query)
    if not isinstance(query["from"], str):
        told["from"] = _unquoted(reader, inputs, query["from"], narrowed["from"])

    def passes(test: Node) -> bool:
        return _any_record(reader, {"from": narrowed["from"], "where": print_expression(test)}, inputs)

    if query.get("search") and not _any_record(reader, {"from": narrowed["from"], "search": query["search"]}, inputs):
        del told["search"]
        return told | {"where": "false"}
    if query.get("where") and (tree := _unquoted_test(reader, passes, parse(query["where"]))) != parse(query["where"]):
        told["where"] = print_expression(tree)
    return told


def _unquoted_test(reader: Reader, passes: Callable[[Node], bool], node: Node) -> Node:
    if not _is_match(node):
        return with_children(node, [_unquoted_test(reader, passes, child) for child in node.children])
    if not any(_quotes(reader, node)):
        return node
    test = replace(node, operator=_MATCHES[node.operator]) if isinstance(node, Binary) else node
    nothing = Literal(test != node)
    if isinstance(test, Binary) and isinstance(test.right, ListOf):
        kept = tuple(each for each in test.right.items if passes(replace(test, right=ListOf((each,)))))
        return with_children(node, [test.left, ListOf(kept)]) if kept else nothing
    return node if passes(test) else nothing


def _is_match(node: Node) -> bool:
    tests = node.operator in _MATCHES if isinstance(node, Binary) else is_call(node, *TEXT_TESTS)
    return tests and free_names(node) == {"row"}


def _quotes(reader: Reader, node: Node) -> Iterator[bool]:
    """Options and checkboxes tell nothing of a record. Nor does an id, which is named only to those who may see it."""
    if not any(isinstance(each, Literal) and not isinstance(each.value, bool | None) for each in walk(node)):
        return
    waiting = [node]
    while waiting:
        each = waiting.pop()
        if not isinstance(each, Field):
            waiting += each.children
        elif each.name in reader.snapshot.columns_by_id:
            table, column = reader.snapshot.columns_by_id[each.name]
            kind = value_kind(reader.snapshot, reader.snapshot.table(table.id).column(column.id))
            yield not (kind.has_options or kind.is_boolean or kind.shown_by_name)
        else:
            yield each.name != "id"


def _any_record(reader: Reader, query: Json, inputs: Json | None) -> bool:
    first = {**query, "select": [{"name": "Found", "value": "true"}], "limit": 1}
    try:
        return bool(run_query(reader.access, first, inputs).rows)
    except Refusal:
        return False
