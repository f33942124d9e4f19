"""Expressions of `$body`. JSON has no declared type, so each is compiled for the types that a body turns out to have.

A plain path, such as `$body.customer.email`, is followed here. Any other expression takes one query.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from chatrooms.core import json
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one
from chatrooms.expressions import (
    WHOLE_DATA,
    Compiled,
    ProblemError,
    Scope,
    Value,
    compile_expression,
    from_json,
    parse,
    to_json,
    types,
)
from chatrooms.expressions.syntax.names import walk
from chatrooms.expressions.syntax.nodes import Field
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.engine.errors import explained

_SCALARS = {str: types.TEXT, bool: types.BOOLEAN, int: types.INTEGER, Decimal: types.DECIMAL}
_DEEPEST = 12
_SOURCE = (
    "(SELECT %s::jsonb AS body) call, jsonb_array_elements(%s::jsonb) WITH ORDINALITY AS each_item(item, position)"
)


class _NotPlain(Exception):
    pass


def check_expression(snapshot: Snapshot, text: str, has_item: bool) -> Compiled:
    """Finds what would be wrong for any body."""
    return _compile(snapshot, text, types.UNKNOWN, types.UNKNOWN if has_item else None)


def evaluate(access: RoomAccess, snapshot: Snapshot, text: str, body: Any, items: Sequence[Any] | None) -> list[Any]:
    """The value for each `$item`, or without items the one value. Raises ProblemError, or a run's refusal."""
    path, names = _outline(text)
    try:
        if path[:1] == ("body",):
            return [_follow(body, path[1:])] * (1 if items is None else len(items))
        if path[:1] == ("item",) and items is not None:
            return [_follow(item, path[1:]) for item in items]
    except _NotPlain:
        pass
    if items is not None and not items:
        return []
    item_type = None if items is None else _type_of(items, names)
    compiled = _compiler(snapshot)(text, _type_of([body], names), item_type)
    for problem in compiled.problems:
        raise ProblemError(problem.error, problem.message, problem.hint)
    query = f"SELECT jsonb_agg({to_json(compiled.value, snapshot.time_zone)} ORDER BY position)::text FROM {_SOURCE}"
    with explained(access, snapshot):
        (found,) = fetch_one(query, [json.dumps_unbounded(body), json.dumps_unbounded(list(items or [None]))]) or ()
    return list(json.loads_trusted(found))


@lru_cache(maxsize=4096)
def _outline(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The expression's path, if it is only a path, and the name of every field that it reads."""
    tree = parse(text)
    return tree.path, tuple(sorted({node.name for node in walk(tree) if isinstance(node, Field)}))


def _follow(value: Any, path: Sequence[str]) -> Any:
    for name in path:
        if value is None:
            return None
        if not isinstance(value, dict):
            raise _NotPlain
        value = value.get(name)
    return value


def _type_of(values: Sequence[Any], names: Sequence[str], depth: int = 0) -> types.Type:
    """One type for all of these. Objects have only the fields that are read, and mixed values are read as text."""
    present = [value for value in values if value is not None]
    kinds = {type(value) for value in present}
    if not kinds:
        return types.NULL
    if kinds == {dict} and depth < _DEEPEST:
        given = ((name, [each[name] for each in present if name in each]) for name in names)
        return types.ObjectType(tuple((name, _type_of(found, names, depth + 1)) for name, found in given))
    if kinds == {list} and depth < _DEEPEST:
        item = _type_of([item for each in present for item in each], names, depth + 1)
        return types.ListType(types.TEXT if isinstance(item, types.ListType) else item)
    if kinds == {int, Decimal}:
        return types.DECIMAL
    return _SCALARS.get(kinds.pop(), types.TEXT) if len(kinds) == 1 else types.TEXT


def _compiler(snapshot: Snapshot) -> Callable[[str, types.Type, types.Type | None], Compiled]:
    if _compile not in snapshot.memo:
        snapshot.memo[_compile] = lru_cache(maxsize=512)(partial(_compile, snapshot))
    compiler: Callable[[str, types.Type, types.Type | None], Compiled] = snapshot.memo[_compile]
    return compiler


def _compile(snapshot: Snapshot, text: str, body_type: types.Type, item_type: types.Type | None) -> Compiled:
    variables = {
        "body": Value(from_json("call.body", body_type), body_type),
        "now": Value("statement_timestamp()", types.DATETIME, True),
    }
    if item_type:
        variables["item"] = Value(from_json("each_item.item", item_type), item_type)
    return compile_expression(text, Scope(snapshot, WHOLE_DATA, variables, strict=True, readable=frozenset()))
