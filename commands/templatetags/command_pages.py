"""Template filters for showing commands."""

from collections.abc import Mapping
from typing import Any

import orjson
from django import template

register = template.Library()

STEP_ICONS = {
    "get": "search",
    "find": "search",
    "assert": "shield",
    "insert": "plus",
    "update": "edit",
    "upsert": "edit",
    "delete": "trash",
    "if": "branch",
    "else": "branch",
    "for_each": "repeat",
    "call": "command",
}


def label_of(name: str) -> str:
    """`unit_price` as "Unit price"."""
    words = name.replace("_", " ").strip()
    return words[:1].upper() + words[1:]


@register.filter
def step_icon(kind: str) -> str:
    return STEP_ICONS.get(kind, "formula")


@register.filter
def times(count: int) -> range:
    return range(count)


@register.filter
def labelled(values: Mapping[str, Any]) -> dict[str, Any]:
    """The same values under names for people, unless two of those would be alike."""
    renamed = {label_of(name): value for name, value in values.items()}
    return renamed if len(renamed) == len(values) else dict(values)


@register.filter
def as_json(value: Any) -> str:
    """Indented, with every digit of a decimal."""
    return orjson.dumps(
        value, default=lambda number: orjson.Fragment(f"{number:f}"), option=orjson.OPT_INDENT_2
    ).decode()
