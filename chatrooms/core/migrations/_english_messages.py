"""For data migrations: turns the English messages that 0.2.0 stored into a wording and its parameters."""

import json
import re
from string import Formatter

from django.db.backends.base.schema import BaseDatabaseSchemaEditor

MARK = "\ufdd0"
LONGEST = 1000
# Those that start with a parameter come last, since they also match any longer message that ends with them.
TEMPLATES = (
    "A chain of triggers stops at depth {depth}.",
    "A date is out of range.",
    "A number is too large.",
    "A run can take at most {seconds} seconds.",
    "A text or list has grown too large: the most is {size} MB.",
    (
        "A text or list is too large for its share. Each may take {size} MB, but those of an expression share"
        " {expression} MB equally, and the computed values of a record {record} MB."
    ),
    "A value could not be worked out, or does not fit its column.",
    "An internal error stopped this delivery.",
    "Budget exceeded for {scope} category={category} ({tokens} tokens this month)",
    "Cancelled by {name}.",
    "Division by zero.",
    "Division by zero: {divisor} is 0.",
    "Human approval rejected",
    "Human input was not given",
    "No record of {table} matches.",
    "No usable model is set for the job {job}. An operator must pin one.",
    "Nothing had started for the change that this undoes.",
    "People notified: {count}",
    "Several records of {table} match.",
    "Skipped: it has since been removed or turned off.",
    "The API tool has been deleted.",
    "The callback {callback} of {command} failed: {reason}",
    "The date would be outside the years 1 to 9999.",
    "The model call timed out after {milliseconds}ms",
    "The model gave no answer. {reason}",
    "The request to run “{command}” was withdrawn.",
    "The result is too large for an integer.",
    "The run failed because of a fault in the service. The operator's log has the cause.",
    "The run was undone before this started.",
    "The scheduled run of {command} failed: {reason}",
    "The trigger {trigger} failed: {reason}",
    "The workflow run “{title}” got no answer to its step “{step}” in time.",
    "There is no such date.",
    "{leaver} can no longer enter this room. Hand on what they looked after: {names}",
    "{manager} handed on to you what {leaver} looked after: {names}",
    "{name} rejected “{command}”, so it was not run.",
    "{name} rejected “{command}”, so it was not run: {comment}",
    "{path} must be a record of {table} that this command accepts.",
    "{path} must be a record of {table}.",
    "{path} must be a user of this company.",
    "{subject} is empty, so it cannot be used in a calculation.",
    "{text} cannot be read as {type}.",
)


def _pattern(template: str) -> re.Pattern[str]:
    parts = (re.escape(text) + (f"(?P<{name}>.+?)" if name else "") for text, name, *_ in Formatter().parse(template))
    return re.compile("".join(parts), re.DOTALL)


PATTERNS = {template: _pattern(template) for template in TEMPLATES}


def _recognised(text: str) -> object:
    for template, pattern in PATTERNS.items() if len(text) <= LONGEST else ():
        if found := pattern.fullmatch(text):
            values = found.groupdict()
            return [template, {name: _recognised(each) if name == "reason" else each for name, each in values.items()}]
    return text


def converted(text: str) -> str:
    found = _recognised(text)
    if isinstance(found, str):
        return MARK + text if text.startswith(MARK) else text
    return MARK + json.dumps(found, ensure_ascii=False, sort_keys=True)


def convert(editor: BaseDatabaseSchemaEditor, table: str, column: str, *path: str, where: str = "true") -> None:
    """Convert a text column, or the string at `path` in a JSON column, in one UPDATE."""
    place = "'{" + ",".join(path) + "}'"
    old = f"t.{column} #>> {place}" if path else f"t.{column}"
    new = f"jsonb_set(t.{column}, {place}, to_jsonb(c.new))" if path else "c.new"
    with editor.connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT DISTINCT {old} FROM {table} t WHERE {old} <> '' AND {where}")
        changes = {text: packed for (text,) in cursor if (packed := converted(text)) != text}
    if changes:
        editor.execute(
            f"UPDATE {table} t SET {column} = {new} FROM unnest(%s::text[], %s::text[]) c (old, new) "
            f"WHERE {old} = c.old AND {where}",
            [list(changes), list(changes.values())],
        )
