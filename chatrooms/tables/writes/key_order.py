"""jsonb keeps an object's keys in an order of its own, so a run's declared order is stored beside its output."""

from collections.abc import Sequence
from typing import Any

from chatrooms.expressions import types

KeyOrder = Sequence[tuple[str, "KeyOrder"]]
"""Each key, with the order of the objects under it. The items of a list share one."""


def key_order(held: types.Type) -> KeyOrder:
    if isinstance(held, types.ListType):
        return key_order(held.item)
    return [(name, key_order(inner)) for name, inner in held.fields] if isinstance(held, types.ObjectType) else []


def in_order(value: Any, order: KeyOrder | None) -> Any:
    """Keys that the order does not name come last."""
    if order and isinstance(value, list):
        return [in_order(item, order) for item in value]
    if order and isinstance(value, dict):
        declared = {name: in_order(value[name], inner) for name, inner in order if name in value}
        return declared | {name: held for name, held in value.items() if name not in declared}
    return value
