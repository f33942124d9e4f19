"""The language's reference, for a model's prompt and for the manual. Both are made from the registries."""

import json
from functools import cache

from chatrooms.expressions.reference import language_reference
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from commands.language import limits
from commands.language.input_fields import INPUT_TYPES
from commands.language.steps.base import Step
from commands.language.steps.blocks import STEP_KINDS

_COMMAND = """\
A command is {name, description?, visibility: "private"|"chatroom", agent_enabled, definition}.
definition is {version: 2, inputs, steps, output?, callbacks?, triggers?, examples?}. Unknown keys are errors.
A run is all or nothing, and concurrent runs end as if one after another, so check-then-write is safe.
Name tables and columns by display name, or by id where a name is ambiguous."""

_INPUTS = """\
{name, type, label?, description?, required? (true), default?, min?, max?, pattern?}. name has no spaces.
select and multi_select take options; decimal takes scale (2); link takes table and where?, and is a row to read \
($input.product.Stock); list takes fields (inputs, for objects) or of (a type). like: {table, column} in place of type \
follows that column. min and max mean length for text and lists. default is plain JSON, not an expression. \
A date is 2026-01-31 and a datetime 2026-01-31T14:30, in the company's time zone; in an expression, quote them.
An omitted optional input, used as a whole value, leaves its column as it is."""

_STEPS = """\
Every step has kind and may have name; later steps of its block read its result as $name. A name cannot be reused.
Every value is an expression string, or a JSON number, boolean or null. Text needs inner quotes: "'open'".
In where, and in the values of update and upsert, $row is the row as it stands now. A named row is a snapshot, \
so add to a column with $row.Stock + 1. message is plain text with {expression} holes.
An optional step that matches nothing gives an empty row (is_empty($name), and every field empty) or an empty list.
A for_each's item is $name, or $item if it has no name. if(), and, or and coalesce work out only what they need.
$user is the person who runs it: store and compare $user itself, never $user.id."""

_REST = """\
output maps names to expressions (a row gives its id), or to {from: a list, fields: {name: expression of $item}}.
callbacks: [{name, url, method?, headers?, body?} or {name, api_tool_id, body?}]; a body string that is exactly \
$input.x, $output.x or $run.id is filled in. Leave <REDACTED> as it is. triggers: [{on, callback}], on being \
succeeded, failed, approval_requested, approved or rejected. examples: [{name, inputs}]."""

_EXAMPLE = {
    "version": 2,
    "inputs": [{"name": "sku", "type": "text"}, {"name": "qty", "type": "integer", "min": 1}],
    "steps": [{"kind": kind, **STEP_KINDS[kind].example} for kind in ("get", "assert", "update")],
    "output": {"left": "$product.Stock - $input.qty"},
}


def _keys(kind: type[Step]) -> list[str]:
    keys = kind.written_keys().items()
    return [key + ("" if required else "?") for key, required in keys if key != "kind" and (required or key != "name")]


def _summary(kind: type[Step]) -> str:
    return " ".join((kind.__doc__ or "").split())


@cache
def prompt_reference() -> str:
    """The same text every time, so that a provider can cache it."""
    kinds = (f"- {name} {{{', '.join(_keys(kind))}}}: {_summary(kind)}" for name, kind in STEP_KINDS.items())
    parts = {
        "Command": _COMMAND,
        "Inputs": f"Types: {' '.join(INPUT_TYPES)}.\n{_INPUTS}",
        "Steps": "\n".join([_STEPS, *kinds]).replace("`", ""),
        "Output and callbacks": _REST,
        "Expressions": language_reference(),
        "Example definition": json.dumps(_EXAMPLE, separators=(",", ":")),
    }
    return "\n\n".join(f"## {title}\n{text}" for title, text in parts.items())


def manual() -> str:
    """docs/reference/command-reference.md"""
    lines = [
        "# Command reference",
        "",
        "`python manage.py command_reference` prints this page from the definitions that the checker uses.",
        "[Commands](commands.md) explains the rules, and [expressions](expressions.md) lists the functions.",
        "",
        "## Input types",
        "",
        "| Type | Value |",
        "| --- | --- |",
        *(f"| `{name}` | {COLUMN_TYPES[name].doc} |" for name in INPUT_TYPES if name in COLUMN_TYPES),
        "| `list` | Objects with `fields`, or values `of` one type. JSON: a list. |",
        "",
        "## Steps",
        "",
        "Every step has `kind` and may have `name`. A key with `?` is optional.",
    ]
    for name, kind in STEP_KINDS.items():
        keys, example = ", ".join(f"`{key}`" for key in _keys(kind)), json.dumps({"kind": name, **kind.example})
        lines += ["", f"### {name}", "", f"Keys: {keys}", "", _summary(kind), "", "```json", example, "```"]
    lines += ["", "## Limits", "", "| What | At most |", "| --- | --- |"]
    lines += [f"| {what} | {most:,} |" for what, most in limits.DESCRIBED.items()]
    return "\n".join(lines) + "\n"
