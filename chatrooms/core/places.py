"""A path into a request, such as `definition.steps[0].table`, in the words that a page uses."""

import re

from django.utils.text import capfirst
from django.utils.translation import pgettext_lazy

_SEGMENT = re.compile(r"([^.\[\]]+)((?:\[\d+\])*)")
_WRAPPERS = ("definition", "query", "command")
# The keys under these are names that a person chose.
_HOLDS_NAMES = ("values", "output", "inputs", "fields", "columns")
_ITEMS = {
    "actions": pgettext_lazy("place", "Action {number}"),
    "callbacks": pgettext_lazy("place", "Callback {number}"),
    "columns": pgettext_lazy("place", "Column {number}"),
    "commands": pgettext_lazy("place", "Command {number}"),
    "examples": pgettext_lazy("place", "Example {number}"),
    "fields": pgettext_lazy("place", "Field {number}"),
    "filters": pgettext_lazy("place", "Filter {number}"),
    "group_by": pgettext_lazy("place", "Grouping {number}"),
    "inputs": pgettext_lazy("place", "Input {number}"),
    "records": pgettext_lazy("place", "Record {number}"),
    "select": pgettext_lazy("place", "Column {number}"),
    "steps": pgettext_lazy("place", "Step {number}"),
    "tables": pgettext_lazy("place", "Table {number}"),
    "tiles": pgettext_lazy("place", "Tile {number}"),
    "triggers": pgettext_lazy("place", "Trigger {number}"),
}
_KEYS = {
    "description": pgettext_lazy("place", "Description"),
    "inputs": pgettext_lazy("place", "Inputs"),
    "message": pgettext_lazy("place", "Message"),
    "name": pgettext_lazy("place", "Name"),
    "output": pgettext_lazy("place", "Output"),
    "recipients": pgettext_lazy("place", "Recipients"),
    "run_if": pgettext_lazy("place", "Who can run it"),
    "table": pgettext_lazy("place", "Table"),
    "type": pgettext_lazy("place", "Type"),
    "url": pgettext_lazy("place", "Web address"),
    "values": pgettext_lazy("place", "Values"),
    **dict.fromkeys(("that", "when", "where"), pgettext_lazy("place", "Condition")),
}


def place_in_words(path: str) -> str:
    """`definition.steps[0].table` as "Step 1 › Table"."""
    segments = _SEGMENT.findall(path)
    while len(segments) > 1 and segments[0][0] in _WRAPPERS:
        segments.pop(0)
    parts, is_own_name = [], False
    for key, indexes in segments:
        number = ".".join(str(int(index) + 1) for index in re.findall(r"\d+", indexes))
        known = None if is_own_name else (_ITEMS if number else _KEYS).get(key)
        parts.append(known.format(number=number) if known else f"{capfirst(key.replace('_', ' '))} {number}".strip())
        is_own_name |= key in _HOLDS_NAMES and not number
    return " › ".join(parts)
