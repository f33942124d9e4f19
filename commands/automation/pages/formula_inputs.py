"""A command's inputs as formula boxes, and the filled boxes as inputs. A list of objects has a row of boxes each.

A box is named by its path, such as `actions[0].inputs.lines[1].qty`, which an error about it also carries.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any

from django.http import QueryDict

from commands.schemas import InputField


@dataclass(frozen=True)
class Box:
    path: str
    label: str
    hint: str | None
    text: str = ""
    rows: dict[str, list["Box"]] | None = None
    """By path, for a list of objects."""


def formula_text(expression: Any) -> str:
    if isinstance(expression, list):
        return f"[{', '.join(map(formula_text, expression))}]"
    if isinstance(expression, dict):
        return f"({', '.join(f'{name} = {formula_text(each)}' for name, each in expression.items())})"
    if isinstance(expression, bool):
        return str(expression).lower()
    return "null" if expression is None else str(expression)


def boxes(fields: Sequence[InputField], given: dict[str, Any], prefix: str) -> list[Box]:
    return [_box(each, given.get(each.name, ""), f"{prefix}.{each.name}") for each in fields]


def _box(field: InputField, value: Any, path: str) -> Box:
    label = field.shown_label
    items = [{}] * field.must_be_given if value == "" else value
    if not (field.fields and isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        return Box(path, label, field.description, formula_text(value))
    rows = {f"{path}[{n}]": boxes(field.fields, item, f"{path}[{n}]") for n, item in enumerate(items)}
    return Box(path, label, field.description, rows=rows)


def read_boxes(form: QueryDict, fields: Sequence[InputField], before: Any, prefix: str) -> dict[str, Any]:
    """With the row that `add_row` or `remove_row` asks for. A box that was left alone keeps its value's JSON form."""
    old = before if isinstance(before, dict) else {}
    values = {each.name: _read(form, each, old.get(each.name, ""), f"{prefix}.{each.name}") for each in fields}
    return {name: value for name, value in values.items() if value != ""}


def _read(form: QueryDict, field: InputField, old: Any, path: str) -> Any:
    if path in form or not field.fields:
        text = form.get(path, "").replace("\r\n", "\n").strip()
        return old if text == formula_text(old) else text
    paths = takewhile(lambda row: f"{row}#" in form, (f"{path}[{n}]" for n in count()))
    old_rows = dict(enumerate(old)) if isinstance(old, list) else {}
    rows = [
        read_boxes(form, field.fields, old_rows.get(n), row)
        for n, row in enumerate(paths)
        if row != form.get("remove_row")
    ]
    rows += [{}] * (form.get("add_row") == path)
    return rows if rows or field.must_be_given or old == [] else ""
