"""From a webhook's body to a command's inputs.

An input is mapped by an expression or a JSON constant. A link also takes `{"key": expression}`, and a list takes
`{"each": expression, "item": mapping}` or a list of mappings. A list's object takes a mapping for each field.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.errors import ErrorKind, Refusal
from chatrooms.core.errors.endpoints import INVALID_BODY, INVALID_ENDPOINT
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import Wording
from chatrooms.expressions import ProblemError, did_you_mean
from chatrooms.tables.schema.column_types import BadValue
from chatrooms.tables.schema.snapshot import Snapshot
from commands.automation.endpoints import limits
from commands.automation.endpoints.webhooks.body_expressions import check_expression, evaluate
from commands.execution.loading import Runnable
from commands.language.input_fields import InputField
from commands.language.limits import LIST_ITEMS
from commands.schemas import Json

_MISFIT = Wording(gettext_noop("The body does not fit {path}: {reason}"))
_NO_KEY = Wording(gettext_noop("It gives no text or number by which to tell this call from others."))
_NO_LIST = Wording(gettext_noop("It must give a list of at most {most} items."))


def check_mapping(runnable: Runnable, inputs: Json, dedupe: str | None) -> None:
    """Refuses what no body could fit."""
    checker = _Checker(runnable.snapshot)
    checker.fields("inputs", runnable.compilation.inputs, inputs, has_item=False)
    if dedupe:
        checker.expression("dedupe", dedupe, has_item=False)
    if errors := checker.errors:
        summary = " ".join(f"{each['path']}: {each['message']}" for each in errors[:5])
        raise INVALID_ENDPOINT(summary, errors=errors)


@dataclass
class _Checker:
    snapshot: Snapshot
    errors: list[dict[str, str]] = field(default_factory=list)
    parts: int = 0

    def report(self, path: str, error: str, message: str, hint: str | None = None) -> None:
        self.errors.append({"path": path, "error": error, "message": message, **({"hint": hint} if hint else {})})

    def fields(self, path: str, fields: Sequence[InputField], given: Json, has_item: bool) -> None:
        known = {each.name: each for each in fields}
        for name in (name for name, each in known.items() if each.must_be_given and name not in given):
            self.report(f"{path}.{name}", "missing_input", _("The command needs '{name}'.").format(name=name))
        for name, mapping in given.items():
            self._count()
            if name in known:
                self.value(f"{path}.{name}", known[name], mapping, has_item)
            else:
                message = _("The command takes no '{name}'.").format(name=name)
                self.report(f"{path}.{name}", "unknown_input", message, did_you_mean(name, known))

    def value(self, path: str, input: InputField, mapping: Any, has_item: bool) -> None:
        if (input.of or input).kind.holds_files:
            self.report(path, "type_mismatch", _("A webhook cannot give a file."))
        elif not isinstance(mapping, dict | list):
            self.expression(path, mapping, has_item)
        elif isinstance(mapping, list) and input.kind.is_list:
            for position, each in enumerate(mapping):
                self._item(f"{path}[{position}]", input, each, has_item)
        elif isinstance(mapping, dict) and input.kind.is_list and mapping.keys() == {"each", "item"}:
            self.expression(f"{path}.each", mapping["each"], has_item)
            self._item(f"{path}.item", input, mapping["item"], has_item=True)
        elif isinstance(mapping, dict) and input.kind.holds_link and mapping.keys() == {"key"}:
            self.expression(f"{path}.key", mapping["key"], has_item)
        else:
            hint = _('Write an expression. A link also takes {"key": …}, and a list {"each": …, "item": …}.')
            self.report(path, "type_mismatch", _("This must be {wanted}.").format(wanted=input.value_type), hint)

    def expression(self, path: str, text: Any, has_item: bool) -> None:
        if isinstance(text, dict | list):
            self.report(path, "type_mismatch", _("This must be an expression."))
        elif isinstance(text, str):
            for problem in check_expression(self.snapshot, text, has_item).problems:
                self.report(path, problem.error, problem.message, problem.hint)

    def _item(self, path: str, input: InputField, mapping: Any, has_item: bool) -> None:
        self._count()
        if input.of:
            self.value(path, input.of, mapping, has_item)
        elif input.fields and isinstance(mapping, dict):
            self.fields(path, input.fields, mapping, has_item)
        else:
            self.expression(path, mapping, has_item)

    def _count(self) -> None:
        self.parts += 1
        if self.parts > limits.EXPRESSIONS:
            message = _("{path}: at most {most} expressions are allowed.")
            raise INVALID_ENDPOINT(message.format(path="inputs", most=limits.EXPRESSIONS), path="inputs")


Items = Sequence[Any] | None


@dataclass(frozen=True)
class Body:
    """Reads one body. Each private method gives a value for every `$item`, so a long list takes no more queries."""

    access: RoomAccess
    snapshot: Snapshot
    value: Any
    misfit: ErrorKind = INVALID_BODY

    def inputs(self, fields: Sequence[InputField], mappings: Json) -> Json:
        return self._objects("inputs", fields, mappings, None)[0]

    def key(self, dedupe: str) -> str:
        (key,) = self._evaluate("dedupe", dedupe, None)
        if isinstance(key, dict | list | bool | None) or not _as_text(key).strip():
            raise self._refusal("dedupe", _NO_KEY())
        return _as_text(key)

    def _objects(self, path: str, fields: Sequence[InputField], mappings: Json, items: Items) -> list[Json]:
        """An empty value is left out, so that the input's default applies."""
        mapped = (each for each in fields if each.name in mappings)
        columns = {each.name: self._values(f"{path}.{each.name}", each, mappings[each.name], items) for each in mapped}
        return [
            {name: values[row] for name, values in columns.items() if values[row] not in (None, "")}
            for row in range(_count(items))
        ]

    def _values(self, path: str, input: InputField, mapping: Any, items: Items) -> list[Any]:
        if isinstance(mapping, list):
            columns = [self._items(f"{path}[{n}]", input, each, items) for n, each in enumerate(mapping)]
            return [[values[row] for values in columns] for row in range(_count(items))]
        if not isinstance(mapping, dict):
            return [_fitted(input, value) for value in self._evaluate(path, mapping, items)]
        if "key" in mapping:
            keys = self._evaluate(f"{path}.key", mapping["key"], items)
            return [None if key in (None, "") else {"key": _as_text(key) if _is_number(key) else key} for key in keys]
        lists = self._evaluate(f"{path}.each", mapping["each"], items)
        if (
            any(not isinstance(each, list | None) for each in lists)
            or sum(len(each or ()) for each in lists) > LIST_ITEMS
        ):
            raise self._refusal(f"{path}.each", _NO_LIST(most=f"{LIST_ITEMS:,}"))
        found = iter(
            self._items(f"{path}.item", input, mapping["item"], [item for each in lists for item in each or ()])
        )
        return [None if each is None else list(islice(found, len(each))) for each in lists]

    def _items(self, path: str, input: InputField, mapping: Any, items: Items) -> list[Any]:
        if input.of:
            return self._values(path, input.of, mapping, items)
        if isinstance(mapping, dict):
            return self._objects(path, input.fields, mapping, items)
        return [_fitted_item(input, value) for value in self._evaluate(path, mapping, items)]

    def _evaluate(self, path: str, text: Any, items: Items) -> list[Any]:
        if not isinstance(text, str):
            return [text] * _count(items)
        try:
            return evaluate(self.access, self.snapshot, text, self.value, items)
        except ProblemError as error:
            raise self._refusal(path, error.problem.message) from None
        except Refusal as refusal:
            raise refusal if refusal.status >= 500 else self._refusal(path, refusal.message) from None

    def _refusal(self, path: str, reason: str) -> Refusal:
        return self.misfit(_MISFIT(path=path, reason=reason), path=path)


def _count(items: Items) -> int:
    return 1 if items is None else len(items)


def _is_number(value: Any) -> bool:
    return type(value) in (int, Decimal)


def _as_text(value: Any) -> str:
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def _fitted(input: InputField, value: Any) -> Any:
    """Senders write numbers as text and codes as numbers. Whatever does not fit is left for the run to refuse."""
    if isinstance(value, list) and input.type == "list":
        return [_fitted_item(input, item) for item in value]
    if input.kind.is_text and _is_number(value):
        return _as_text(value)
    if isinstance(value, str) and (input.kind.is_whole_number or input.kind.is_boolean):
        try:
            return input.kind.read_text(value, input.rules)
        except BadValue:
            return value
    return value


def _fitted_item(input: InputField, item: Any) -> Any:
    if input.of:
        return _fitted(input.of, item)
    if not (input.fields and isinstance(item, Mapping)):
        return item
    wanted = (each for each in input.fields if not (each.of or each).kind.holds_files)
    return {each.name: _fitted(each, item[each.name]) for each in wanted if item.get(each.name) is not None}
