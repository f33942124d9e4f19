"""A webhook's mapping as boxes to type in, with suggestions from a sample body.

A box is named by its mapping's path, such as `inputs.lines.item.qty`. What boxes cannot show is one box of JSON.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.expressions import field_text
from commands.language.input_fields import InputField
from commands.schemas import Json

_MOST_PATHS = 300
_SAMPLED_ITEMS = 20


@dataclass(frozen=True)
class Box:
    name: str
    label: str
    input: InputField
    text: str
    paths: dict[str, Any]
    """The expressions to offer, with their values in the sample."""
    by_key: bool = True
    item: list["Box"] = field(default_factory=list)

    @property
    def examples(self) -> list[tuple[str, str]]:
        return [(path, json.dumps_unbounded(value)[:60]) for path, value in self.paths.items()]


def paths_in(sample: Any, root: str = "$body") -> dict[str, Any]:
    """Each list and each single value, by the expression that gives it."""

    def below(value: Any, path: str) -> Iterator[tuple[str, Any]]:
        if not isinstance(value, dict):
            yield path, value
            return
        for name, each in sorted(value.items(), key=lambda pair: isinstance(pair[1], dict)):
            # Only a record's own id needs telling from a field of that name.
            yield from below(each, path + (".id" if name == "id" else field_text(name))) if name else ()

    return {} if sample is None else dict(islice(below(sample, root), _MOST_PATHS))


def boxes(fields: Sequence[InputField], mappings: Json, paths: dict[str, Any], suggests: bool) -> list[Box]:
    """With `suggests`, an empty box takes the sample's value of the same name."""
    return _boxes("inputs", fields, mappings, paths, suggests)


def suggested(names: Sequence[str], paths: dict[str, Any]) -> str:
    wanted = {_plain(name) for name in names} - {""}
    for parts in (1, 2):
        for path in paths:
            if _plain("".join(path.split(".")[1:][-parts:])) in wanted:
                return path
    return ""


def read_boxes(form: Mapping[str, Any], fields: Sequence[InputField], prefix: str = "inputs") -> Json:
    mappings = {each.name: _read(form, each, f"{prefix}.{each.name}") for each in fields}
    return {name: mapping for name, mapping in mappings.items() if mapping != ""}


def as_typed(shown: Sequence[Box]) -> dict[str, str]:
    """The form that these boxes would send."""
    form: dict[str, str] = {}
    for box in shown:
        form.update({box.name: box.text, f"{box.name}.by": "key" if box.by_key else "id"})
        form.update(as_typed(box.item))
    return form


def labelled(fields: Sequence[InputField], values: Json) -> Json:
    """Mapped values under their inputs' labels, with each key as it was given."""

    def shown(input: InputField, value: Any) -> Any:
        if isinstance(value, list):
            return [shown(input.of or input, item) for item in value]
        if isinstance(value, dict):
            return labelled(input.fields, value) if input.fields else value.get("key", _text(value))
        return value

    return {each.shown_label: shown(each, values[each.name]) for each in fields if each.name in values}


def _boxes(
    prefix: str, fields: Sequence[InputField], mappings: Json, paths: dict[str, Any], suggests: bool
) -> list[Box]:
    mappable = (each for each in fields if not (each.of or each).kind.holds_files)
    return [_box(f"{prefix}.{each.name}", each, mappings.get(each.name, ""), paths, suggests) for each in mappable]


def _box(name: str, input: InputField, mapping: Any, paths: dict[str, Any], suggests: bool) -> Box:
    label = input.shown_label
    fitting = {path: value for path, value in paths.items() if isinstance(value, list) == input.kind.is_list}
    if mapping == "" and suggests:
        mapping = suggested([input.name, label], fitting)
        mapping = mapping or (next(iter(fitting)) if input.type == "list" and len(fitting) == 1 else "")
        if mapping and input.kind.holds_link:
            mapping = {"key": mapping}
    if input.kind.holds_link:
        by_key = mapping == "" or isinstance(mapping, dict)
        return Box(name, label, input, _text(mapping["key"] if by_key and mapping else mapping), fitting, by_key)
    if input.type != "list":
        return Box(name, label, input, _text(mapping), fitting)
    each, item = mapping, None
    if isinstance(mapping, dict) and (input.of or isinstance(mapping.get("item"), dict)):
        each, item = mapping.get("each", ""), mapping.get("item")
    inner: dict[str, Any] = {}
    for one in fitting.get(str(each), ())[:_SAMPLED_ITEMS]:
        inner = paths_in(one, "$item") | inner
    inner |= {path: value for path, value in paths.items() if path.startswith("$body")}
    if input.of:
        return Box(
            name,
            label,
            input,
            _text(each),
            fitting,
            item=[_box(f"{name}.item", input.of, "" if item is None else item, inner, False)],
        )
    item_boxes = _boxes(f"{name}.item", input.fields, item or {}, inner, suggests and bool(each))
    return Box(name, label, input, _text(each), fitting, item=item_boxes)


def _read(form: Mapping[str, Any], input: InputField, name: str) -> Any:
    text = form.get(name, "").strip()
    if text.startswith(("{", "[")):
        with suppress(Refusal):
            return json.loads(text)
    if text and input.kind.holds_link and form.get(f"{name}.by") != "id":
        return {"key": text}
    if text and input.type == "list":
        item = _read(form, input.of, f"{name}.item") if input.of else read_boxes(form, input.fields, f"{name}.item")
        return {"each": text, "item": item} if item else text
    return text


def _text(mapping: Any) -> str:
    return mapping if isinstance(mapping, str) else json.dumps_unbounded(mapping)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
