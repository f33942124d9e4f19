"""How a room file's values are laid over a thing's. A file says everything, but takes nothing away unless it prunes."""

from typing import Any

from commands.plans.parts.base import Part
from commands.plans.schemas import Object

_LISTS = {"column": "options", "table": "unique_together", "tag": "tables"}
_RESTRICTIONS = {"command": ("run_if",), "access": ("read", "write", "message")}


def merged(part: Part, pruned: Object | None, old: Object, given: Object) -> Object:
    """`pruned` is what an earlier import said of the thing, where what the file has since dropped is to go."""
    value = {key: each for key, each in part.defaults.items() if key not in part.local} | given
    for key in _RESTRICTIONS.get(part.kind, ()):
        if value[key] is None and (pruned or {}).get(key) is None:
            value[key] = old[key]
    if (key := _LISTS.get(part.kind, "")) and isinstance(value.get(key), list) and old[key]:
        value[key] = _with_own(key, value[key], old[key], pruned)
    if part.kind == "access" and pruned and pruned["columns"] and isinstance(value["columns"], dict):
        value["columns"] = _only(value["columns"], old["columns"])
    return value


def still_brought(part: Part, earlier: Object, written: Object, now: Object) -> Object:
    """What a file says of a thing, with what an earlier one brought and no import has pruned yet."""
    keys = [*_RESTRICTIONS.get(part.kind, ()), _LISTS.get(part.kind), *(["columns"] if part.kind == "access" else [])]
    written = written | {
        key: earlier[key] for key in keys if key and now[key] and not written.get(key) and earlier.get(key)
    }
    if part.kind == "column" and now["options"] and written["options"]:
        left = [each for each in earlier["options"] or () if each in now["options"] and each not in written["options"]]
        return written | {"options": written["options"] + left}
    return written


def _with_own(key: str, given: list[Any], old: list[Any], pruned: Object | None) -> list[Any]:
    """With those that only this room has. Names of columns and tables may have changed since, so those are all one."""
    brought = (pruned or {}).get(key) or []
    own = [each for each in old if each not in given and each not in brought]
    both = given + ([] if brought and key != "options" else own)
    return old if key != "options" and sorted(map(str, both)) == sorted(map(str, old)) else both


def _only(given: Object, old: Object) -> Object:
    """Column rules are laid over the old ones, so each that goes must be named."""
    cleared = dict.fromkeys(("read", "write"))
    return dict.fromkeys(old) | {
        name: cleared | each if isinstance(each, dict) else each for name, each in given.items()
    }
