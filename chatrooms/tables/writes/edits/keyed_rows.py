"""Checks staged rows that update records by a key, so that none erases a value or makes a twin unasked.

Both checks run under the table's lock.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors.transfer import AMBIGUOUS_FILE
from chatrooms.tables.schema.snapshot import SnapshotColumn
from chatrooms.tables.sql import execute, fetch_row
from chatrooms.tables.writes.edits.proposals import is_blank_sql

_SHOWN_CHARACTERS = 60


@dataclass(frozen=True)
class Keyed:
    stage: str
    records: str
    """The table as the writer sees it."""
    keys: Sequence[SnapshotColumn]

    @property
    def joined(self) -> str:
        return f"{self.stage} staged JOIN {self.records} live ON {self._same}"

    @property
    def is_new(self) -> str:
        """A condition on the row `staged`."""
        return f"NOT EXISTS (SELECT FROM {self.records} live WHERE {self._same})"

    @property
    def _same(self) -> str:
        return " AND ".join(f"live.{key.id} = staged.{key.id}" for key in self.keys)


def key_name(keys: Sequence[SnapshotColumn]) -> str:
    return " + ".join(key.name for key in keys)


def refuse_erasing(keyed: Keyed, columns: Sequence[SnapshotColumn]) -> None:
    erased = " ".join(
        f"WHEN {is_blank_sql(f'staged.{column.id}', column)} AND NOT {is_blank_sql(f'live.{column.id}', column)}"
        f" THEN {index}"
        for index, column in enumerate(columns)
    )
    found = columns and fetch_row(
        f"SELECT position, index, count(*) OVER () FROM (SELECT position, CASE {erased} END AS index "
        f"FROM {keyed.joined}) rows "
        "WHERE index IS NOT NULL ORDER BY position LIMIT 1"
    )
    if found:
        row, index, count = found
        message = _(
            "{column} is empty, but the record has a value there. Set `blanks` to 'keep' to leave stored values "
            "as they are, or to 'clear' to erase them."
        )
        name = columns[index].name
        raise AMBIGUOUS_FILE(
            message.format(column=name),
            row=row,
            column=name,
            count=count,
            parameter="blanks",
            choices=["keep", "clear"],
        )


def match_similar_keys(keyed: Keyed, updates: bool) -> None:
    """Refuses a new key that is nearly a record's or an earlier row's. With `updates`, it becomes that key."""
    texts = [key for key in keyed.keys if key.kind.sql_type == "text"]
    if not texts:
        return
    parts = (_likeness(key.id) if key in texts else f'{key.id}::text COLLATE "C"' for key in keyed.keys)
    likeness = " || chr(31) || ".join(parts)
    described = f"ARRAY[{', '.join(key.id for key in texts)}] AS name, {likeness} AS likeness"
    filled = " AND ".join(f"{key.id} <> ''" for key in texts)
    new = f"SELECT position, {described} FROM {keyed.stage} staged WHERE {filled} AND {keyed.is_new}"
    similar = (
        f"WITH new AS MATERIALIZED ({new}), known AS (SELECT 0 AS position, {described} FROM {keyed.records} live "
        "WHERE EXISTS (SELECT FROM new) UNION ALL SELECT * FROM new), "
        "similar_keys AS (SELECT new.position, new.name, min(known.name) AS other, count(*) AS matches "
        "FROM new JOIN known ON known.likeness = new.likeness AND known.position < new.position GROUP BY 1, 2)"
    )
    found = fetch_row(f"{similar} SELECT * FROM similar_keys WHERE matches > {int(updates)} ORDER BY position LIMIT 1")
    if found:
        row, name, other, matches = found
        raise _similar_key(key_name(texts), row, " + ".join(name), " + ".join(other), matches)
    if updates:
        spelled = ", ".join(f"{key.id} = other[{place}]" for place, key in enumerate(texts, start=1))
        matching = "FROM similar_keys found WHERE found.position = staged.position"
        execute(f"{similar} UPDATE {keyed.stage} staged SET {spelled} {matching}")


def _similar_key(column: str, row: int, name: str, other: str, matches: int) -> Exception:
    facts: dict[str, Any] = {"column": column, "value": name[:_SHOWN_CHARACTERS], "other": other[:_SHOWN_CHARACTERS]}
    message = _(
        "The {column} '{value}' is nearly the same as '{other}'. Set `similar_keys` to 'update' if they are one "
        "record, or to 'add' if they are two."
    )
    if matches > 1:
        message = _(
            "The {column} '{value}' is nearly the same as several, such as '{other}'. Correct it, or set "
            "`similar_keys` to 'add'."
        )
    choices = ["add"] if matches > 1 else ["update", "add"]
    return AMBIGUOUS_FILE(message.format(**facts), row=row, parameter="similar_keys", choices=choices, **facts)


def _likeness(text: str) -> str:
    """The text without its case, accents, width, spaces, commas, leading zeros or kind of quote and dash."""
    plain = f"regexp_replace(normalize({text}, NFKD), '[\\u0300-\\u036f\\u200b-\\u200f\\ufeff]', '', 'g')"
    folded = f"replace(translate(lower({plain}), '’‘“”–—', '''''\"\"--'), 'ß', 'ss')"
    # Most keys are ASCII, which needs far less work.
    is_ascii = f"octet_length({text}) = length({text})"
    lowered = f'CASE WHEN {is_ascii} THEN lower({text} COLLATE "C") ELSE {folded} COLLATE "C" END'
    return f"ltrim(translate({lowered}, E' ,\\t\\r\\n', ''), '0')"
