"""The expressions of one action or schedule: checked together, and evaluated in one query."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chatrooms.core import json
from chatrooms.core.errors.automation import INVALID_AUTOMATION
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import at_path, joined
from chatrooms.core.wording import lasting as _
from chatrooms.expressions import Compiled, Scope, Usage, compile_expression, did_you_mean, to_json, types
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.engine.errors import explained

MAX_EXPRESSIONS = 500
MAX_ERRORS = 100


@dataclass(frozen=True)
class Slot:
    """Stands for an expression inside a JSON value."""

    index: int
    stored: str


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {name: map_leaves(member, change) for name, member in value.items()}
    if isinstance(value, list):
        return [map_leaves(item, change) for item in value]
    return change(value)


def stored_form(value: Any) -> Any:
    return map_leaves(value, lambda leaf: leaf.stored if isinstance(leaf, Slot) else leaf)


class Formulas:
    def __init__(self, snapshot: Snapshot, scope: Scope) -> None:
        self.snapshot = snapshot
        self.scope = scope
        self.usage = Usage()
        self.errors: list[dict[str, str]] = []
        self._selected: list[str] = []

    def report(self, path: str, error: str, message: str, hint: str | None = None) -> None:
        self.errors.append({"path": path, "error": error, "message": message, **({"hint": hint} if hint else {})})
        if len(self.errors) >= MAX_ERRORS:
            require_valid(self)

    def add(self, path: str, compiled: Compiled) -> Slot:
        if len(self._selected) >= MAX_EXPRESSIONS:
            raise INVALID_AUTOMATION(
                _("{path}: at most {most} expressions are allowed.").format(path=path, most=MAX_EXPRESSIONS)
            )
        for problem in compiled.problems:
            self.report(path, problem.error, problem.message, problem.hint)
        self.usage |= compiled.usage
        sql = "NULL" if compiled.problems else to_json(compiled.value, self.snapshot.time_zone)
        self._selected.append(f"({sql})::text")
        return Slot(len(self._selected) - 1, compiled.stored)

    def add_object(self, path: str, given: Mapping[str, Any], wanted: types.ObjectType | None) -> dict[str, Any]:
        """A command's inputs, or an item of a list input. Without `wanted` any names and types will do."""
        fields = dict(wanted.fields) if wanted else {}
        if wanted:
            for name in sorted(wanted.required - given.keys()):
                self.report(f"{path}.{name}", "missing_input", _("The command needs '{name}'.").format(name=name))
            for name in sorted(given.keys() - fields.keys()):
                hint = did_you_mean(name, fields)
                self.report(
                    f"{path}.{name}", "unknown_input", _("The command takes no '{name}'.").format(name=name), hint
                )
        return {name: self._add_input(f"{path}.{name}", value, fields.get(name)) for name, value in given.items()}

    def _add_input(self, path: str, value: Any, wanted: types.Type | None) -> Any:
        match value, wanted:
            case dict(), types.ObjectType() | None:
                return self.add_object(path, value, wanted)
            case list(), types.ListType() | None:
                item_type = wanted and wanted.item
                return [self._add_input(f"{path}[{n}]", item, item_type) for n, item in enumerate(value)]
            case dict() | list(), _:
                return self.report(path, "type_mismatch", _("This must be {wanted}.").format(wanted=wanted))
        compiled = compile_expression(value, self.scope, wanted)
        if compiled.problems and isinstance(wanted, types.LinkType):
            record_id = compile_expression(value, self.scope, types.INTEGER)
            compiled = compiled if record_id.problems else record_id
        return self.add(path, compiled)

    def evaluate(self, access: RoomAccess, value: Any, source: str, parameters: Sequence[Any]) -> Any:
        """The value with its slots filled. `source` is the FROM clause that the scope's variables refer to."""
        if not self._selected:
            return value
        # It stays prepared, and PostgreSQL would not notice that a row type in it has changed.
        query = f"SELECT {', '.join(self._selected)} FROM {source} -- {self.snapshot.version}"
        with explained(access, self.snapshot):
            results = [text and json.loads_trusted(text) for text in fetch_one(query, parameters) or ()]
        return map_leaves(value, lambda leaf: results[leaf.index] if isinstance(leaf, Slot) else leaf)


def require_valid(*checked: Formulas) -> None:
    if errors := [error for formulas in checked for error in formulas.errors]:
        summary = joined(at_path(error["path"], error["message"]) for error in errors[:5])
        raise INVALID_AUTOMATION(summary, errors=errors)
