"""What a draft would do with example inputs, worked out without running it or reading a record."""

from collections.abc import Iterator, Sequence
from typing import Any

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes.drafts import proposed_snapshot
from commands.authoring.catalog import namer_for
from commands.authoring.checking import ProposedTables, check_request
from commands.language.inputs.values import read_inputs
from commands.language.steps.blocks import BLOCK_KEYS
from commands.language.version1 import REFERENCE
from commands.schemas import Json


def preview_example(access: RoomAccess, request: object, inputs: Any, *, proposed_tables: ProposedTables = ()) -> Json:
    """Version 1 gives its `plan`, with the inputs filled in. Version 2 gives a `walkthrough` of its steps."""
    checked = check_request(access, proposed_snapshot(access, proposed_tables), request).require_valid()
    values = read_inputs(checked.compilation.inputs, inputs, takes_keys=True)
    definition = namer_for(checked.snapshot, ()).definition(checked.compilation.stored)
    if definition["version"] == 1:
        mode, entries = "plan", list(_plan(definition["actions"], values))
    else:
        mode, entries = "walkthrough", list(_walkthrough(definition["steps"]))
    return {"inputs": inputs, "mode": mode, mode: entries, "advisories": checked.report.model_dump()["advisories"]}


def _walkthrough(steps: Sequence[Json]) -> Iterator[Json]:
    for step in steps:
        yield {key: step.get(key) for key in ("kind", "name", "table")}
        for key in BLOCK_KEYS:
            yield from _walkthrough(step.get(key) or ())


def _plan(actions: Sequence[Json], inputs: Json) -> Iterator[Json]:
    for action in actions:
        items = [None] if action.get("for_each") is None else _bound(action["for_each"], inputs, None) or ()
        for item in items:
            bound: Json = {key: _bound(action[key], inputs, item) for key in ("record", "values") if key in action}
            yield {"type": action["type"], "table": action["table"], **bound}


def _bound(value: Any, inputs: Json, item: Any) -> Any:
    """`$user`, `$now` and `$today` stay as they are, since only a run knows them."""
    if isinstance(value, dict):
        return {key: _bound(each, inputs, item) for key, each in value.items()}
    if isinstance(value, list):
        return [_bound(each, inputs, item) for each in value]
    if not isinstance(value, str):
        return value
    reference = REFERENCE.fullmatch(value)
    if reference is None:
        return value.removeprefix("$")
    if reference["holder"]:
        holder = inputs if reference["holder"] == "input" else item
        return holder.get(reference["name"]) if isinstance(holder, dict) else value
    return item if value == "$item" else value
