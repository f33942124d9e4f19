"""Checks the values given for inputs, and puts them in the JSON forms that a compiled command reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import INVALID_INPUTS
from chatrooms.core.places import place_in_words
from chatrooms.core.schemas import format_path
from chatrooms.core.wording import joined
from chatrooms.core.wording import lasting as _
from chatrooms.expressions import did_you_mean
from chatrooms.tables.notation.typed import Mistyped
from chatrooms.tables.schema.column_types import BadValue
from commands.language import limits
from commands.language.input_fields import InputField
from commands.language.problems import Location

_MOST_FAULTS = 100
_FAULTS_IN_MESSAGE = 5


@dataclass(frozen=True)
class Fault:
    location: Location
    complaint: str
    error: str = "invalid_value"
    hint: str | None = None

    def message(self, fields: Sequence[InputField] = ()) -> str:
        """Pages name the place by the inputs' labels, if they have any."""
        parts: list[str] = []
        is_labelled = False
        for key in self.location:
            if isinstance(key, int):
                parts[-1] += f" {key + 1}"
                continue
            input = next((each for each in fields if each.name == key), None)
            is_labelled |= bool(input and input.label)
            parts.append((input and input.label) or place_in_words(key))
            fields = input.fields if input else ()
        place = " › ".join(parts) if is_labelled else ""
        path = format_path(self.location) or "inputs"
        return _("{path} {complaint}.").format(path=path, place=place, complaint=self.complaint)


@dataclass
class InputReader:
    faults: list[Fault] = field(default_factory=list)
    files: list[tuple[Location, list[dict[str, Any]]]] = field(default_factory=list)
    """Each attachment value, which holds only ids until the caller fills it in."""
    takes_keys: bool = False
    """A link may be `{"key": …}`, for the caller to look up, or `{"id": …}`."""

    def read_object(self, fields: Sequence[InputField], given: Any, location: Location = ()) -> dict[str, Any]:
        """An optional field that was left out stays out, since that differs from null."""
        if not isinstance(given, dict):
            self.faults.append(Fault(location, _("must be an object")))
            return {}
        values, known = {}, 0
        for each in fields:
            if each.name in given:
                known += 1
                values[each.name] = self.read(each, given[each.name], (*location, each.name))
            elif each.default is not None:
                values[each.name] = each.default
            elif each.required:
                self.faults.append(Fault((*location, each.name), _("is required"), "missing_input"))
        if known < len(given):
            self._refuse_unknown(fields, given, location)
        return values

    def read(self, input: InputField, given: Any, location: Location) -> Any:
        try:
            value = self._list(input, given, location) if input.type == "list" else self._single(input, given)
        except BadValue as error:
            self.faults.append(Fault(location, str(error)))
            return None
        if value is None and input.required:
            self.faults.append(Fault(location, _("is required"), "missing_input"))
        if value and input.kind.holds_files:
            self.files.append((location, value))
        return value

    def _single(self, input: InputField, given: Any) -> Any:
        if isinstance(given, Mistyped):
            raise BadValue(given.complaint)
        if self.takes_keys and input.kind.holds_link and isinstance(given, dict):
            # A model may send both properties of a tool's schema, and leave one of them empty.
            filled = {name: value for name, value in given.items() if value not in (None, "")}
            if filled.keys() != {"id"}:
                return _read_key(filled or given)
            given = filled["id"]
        value = input.kind.read(given, input.rules)
        if value is None:
            return None
        _check_bounds(input, value)
        if input.pattern and not input.matcher.isinstance_python(value):
            raise BadValue(input.pattern_complaint)
        return input.kind.to_json(value, input.rules)

    def _list(self, input: InputField, given: Any, location: Location) -> list[Any] | None:
        if given is None:
            return None
        if not isinstance(given, list):
            raise BadValue(_("must be a list"))
        if len(given) > limits.LIST_ITEMS:
            complaint = _("has {count} items, and the limit for a list input is {most}").format(
                count=f"{len(given):,}", most=f"{limits.LIST_ITEMS:,}"
            )
            self.faults.append(Fault(location, complaint, "limit_exceeded"))
            return []
        _check_bounds(input, given)
        items = []
        for index, item in enumerate(given):
            if len(self.faults) >= _MOST_FAULTS:
                break
            place = (*location, index)
            items.append(self.read(input.of, item, place) if input.of else self.read_object(input.fields, item, place))
        return items

    def _refuse_unknown(self, fields: Sequence[InputField], given: dict[str, Any], location: Location) -> None:
        names = dict.fromkeys(each.name for each in fields)
        for name in [key for key in given if key not in names][:_MOST_FAULTS]:
            hint = did_you_mean(str(name), names)
            self.faults.append(Fault((*location, name), _("is not an input of this command"), "unknown_input", hint))

    def refusal(self, fields: Sequence[InputField]) -> Refusal:
        errors = [
            {"path": format_path(("inputs", *fault.location)), "error": fault.error, "message": fault.message(fields)}
            | ({"hint": fault.hint} if fault.hint else {})
            for fault in self.faults[:_MOST_FAULTS]
        ]
        summary = joined(error["message"] for error in errors[:_FAULTS_IN_MESSAGE])
        return INVALID_INPUTS(summary, path=errors[0]["path"], errors=errors)


FileLookup = Callable[[set[str]], dict[str, dict[str, Any]]]


def read_inputs(
    fields: Sequence[InputField], given: Any, find_files: FileLookup | None = None, *, takes_keys: bool = False
) -> dict[str, Any]:
    """Raises `invalid_inputs` with every fault. Records and users are looked for later, under the run's locks."""
    reader = InputReader(takes_keys=takes_keys)
    values = reader.read_object(fields, given)
    if reader.files and find_files:
        found = find_files({file["id"] for _location, files in reader.files for file in files})
        for location, files in reader.files:
            if all(file["id"] in found for file in files):
                files[:] = [found[file["id"]] for file in files]
            else:
                reader.faults.append(Fault(location, _("can only take files that you uploaded here")))
    if reader.faults:
        raise reader.refusal(fields)
    return values


def _read_key(given: dict[str, Any]) -> dict[str, str] | None:
    """An empty key is an empty link, as an empty cell is in an import."""
    key = given.get("key")
    if given.keys() - {"id"} != {"key"} or given.get("id") or isinstance(key, bool | list | dict):
        raise BadValue(_("must be a record id, or an object with either an `id` or a `key` that is text or a number"))
    text = "" if key is None else str(key).strip()
    if len(text) > limits.KEY_CHARACTERS:
        raise BadValue(_("has a key of more than {most} characters").format(most=f"{limits.KEY_CHARACTERS:,}"))
    return {"key": text} if text else None


def _check_bounds(input: InputField, value: Any) -> None:
    if input.min is None and input.max is None:
        return
    measure = len(value) if input.kind.has_length else value
    lowest, highest = input.bounds
    if lowest is not None and measure < lowest:
        raise BadValue(input.bound_complaint("least", input.min))
    if highest is not None and measure > highest:
        raise BadValue(input.bound_complaint("most", input.max))
