"""What is wrong with a query, and the reading of its JSON, in which one faulty key hides no fault in another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.errors.tables import INVALID_QUERY
from chatrooms.core.schemas import format_path
from chatrooms.core.wording import at_path, joined
from chatrooms.expressions import Problem, did_you_mean
from chatrooms.tables.queries.schemas import Query

Location = tuple[str | int, ...]

_IN_MESSAGE = 5
_KEYS = [info.alias or name for name, info in Query.model_fields.items()]
_NO_JOIN = gettext_noop(
    "There are no joins. Follow a link with $row.Link.Column, go back along one with related($row, 'Table'), "
    "or match by value with lookup('Table', 'Column', value)."
)
_HABITS = {
    **dict.fromkeys(("join", "joins", "left_join", "include"), _NO_JOIN),
    "distinct": gettext_noop("For distinct values, put them in group_by and leave out select."),
    "with": gettext_noop("Put the inner query in from."),
    "offset": gettext_noop("Pages are read with the cursor."),
}
_OTHER_NAMES = {"table": "from", "filter": "where", "columns": "select", "sort": "order_by", "top": "limit"}
_ENTRY = '{"name": "Sales", "value": "sum($rows.Amount)"}'
_EXAMPLES = {
    "from": '"Orders"',
    "where": "\"$row.Status = 'open'\"",
    "group_by": '[{"name": "Month", "value": "start_of($row.Date, \'month\')", "fill": true}]',
    "select": f"[{_ENTRY}]",
    "having": '"$row.Sales > 1000"',
    "order_by": '["Month", "-Sales"]',
    "limit": "10",
}


@dataclass
class Report:
    """Each problem with its place in the query."""

    found: list[tuple[Location, Problem]] = field(default_factory=list)

    def add(self, location: Location, error: str, message: str, hint: str | None = None) -> None:
        self.found.append((location, Problem(error, message, hint)))

    def as_json(self) -> list[dict[str, Any]]:
        return [
            {"path": format_path(("query", *location)), "error": problem.error, "message": problem.message}
            | ({"hint": problem.hint} if problem.hint else {})
            | ({"position": {"start": problem.start, "end": problem.end}} if problem.end else {})
            for location, problem in self.found
        ]

    def refusal(self) -> Refusal:
        kind = FORBIDDEN if any(problem.error == "forbidden" for _place, problem in self.found) else INVALID_QUERY
        summary = joined(at_path(format_path(place) or "query", str(each)) for place, each in self.found[:_IN_MESSAGE])
        return kind(summary, valid=False, errors=self.as_json())

    def read(self, raw: object, location: Location) -> tuple[Query | None, set[str]]:
        """The query without its faulty keys, and those keys. An inner query is left for the caller to read."""
        if not isinstance(raw, Mapping):
            self.add(location, "invalid_shape", _("A query is a JSON object."), _example("from"))
            return None, set()
        written = {**raw, "from": ""} if isinstance(raw.get("from"), Mapping) else dict(raw)
        try:
            return Query.model_validate(written), set()
        except ValidationError as error:
            faults = error.errors(include_url=False, include_input=False)
        explained = dict(map(_explained, faults))
        self.found += [((*location, *place), problem) for place, problem in explained.items()]
        wrong = {str(place[0]) for place in explained}
        kept = {key: written[key] for key in _KEYS if key in written and key not in wrong}
        return (None if "from" in wrong else Query.model_validate(kept)), wrong


def _explained(fault: ErrorDetails) -> tuple[Location, Problem]:
    place, kind = fault["loc"], fault["type"]
    key = str(place[0])
    # Past these, pydantic's path names the members of a union.
    place = place[:1] if key == "from" else place[:3]
    if kind == "extra_forbidden" and len(fault["loc"]) == 1:
        hint = _(_HABITS[key]) if key in _HABITS else did_you_mean(_OTHER_NAMES.get(key, key), _KEYS)
        return place, Problem("unknown_key", _("'{key}' is not a key here.").format(key=key), hint)
    if kind == "extra_forbidden" and len(fault["loc"]) == 3:
        return place, Problem("unknown_key", _("'{key}' is not a key here.").format(key=place[-1]), _example(key))
    if kind == "missing":
        return place, Problem("missing_key", _("'{key}' is required here.").format(key=place[-1]), _example(key))
    if kind in ("too_long", "string_too_long"):
        most = fault.get("ctx", {}).get("max_length")
        return place, Problem("limit_exceeded", _("This is too long: the most is {most}.").format(most=most))
    return place, Problem("invalid_shape", _("This is not what '{key}' takes.").format(key=key), _example(key))


def _example(key: str) -> str | None:
    return _("For example: {example}").format(example=f'"{key}": {_EXAMPLES[key]}') if key in _EXAMPLES else None
