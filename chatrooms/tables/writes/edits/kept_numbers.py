"""New rows that bring their own numbers, in an autonumber that is their key. This runs under the table's lock."""

from django.utils.translation import gettext as _

from chatrooms.core.errors.transfer import AMBIGUOUS_FILE
from chatrooms.expressions import quote
from chatrooms.tables.schema.snapshot import SnapshotColumn
from chatrooms.tables.sql import execute, fetch_row
from chatrooms.tables.writes.edits.keyed_rows import Keyed


def ask_about_numbers(keyed: Keyed, column: SnapshotColumn, may_keep: bool) -> None:
    message = _(
        "No record has the {column} '{value}'. Set `numbers` to 'keep' to add it under that number, or to 'new' to "
        "give it the next one."
    )
    _refuse_first(keyed, column, "true", message, ["keep", "new"] if may_keep else ["new"])


def keep_numbers(keyed: Keyed, column: SnapshotColumn) -> None:
    """Moves the counter past them, and numbers the new rows that have none."""
    prefix, digits = quote(column.prefix), f"substr({column.id}, {len(column.prefix) + 1})"
    fits = f"starts_with({column.id}, {prefix}) AND {digits} ~ '^[0-9]{{1,15}}$'"
    message = _("'{value}' is not a number of {column}. Correct it, or set `numbers` to 'new'.")
    _refuse_first(keyed, column, f"NOT ({fits})", message, ["new"])
    counter = f"column_id = '{column.id}'"
    execute(
        f"""UPDATE tables_counter SET last = greatest(last, (
            SELECT max(CASE WHEN {fits} THEN {digits}::bigint END) FROM {keyed.stage})) WHERE {counter};
        WITH numbered AS (
            UPDATE {keyed.stage} staged SET {column.id} = {prefix} || (last + place) FROM tables_counter, (
                SELECT position, row_number() OVER (ORDER BY position) AS place
                FROM {keyed.stage} WHERE {column.id} IS NULL) blank
            WHERE {counter} AND blank.position = staged.position RETURNING 1)
        UPDATE tables_counter SET last = last + (SELECT count(*) FROM numbered) WHERE {counter}"""
    )


def _refuse_first(keyed: Keyed, column: SnapshotColumn, condition: str, message: str, choices: list[str]) -> None:
    found = fetch_row(
        f"SELECT position, left({column.id}, 60) FROM {keyed.stage} staged "
        f"WHERE {column.id} IS NOT NULL AND {condition} AND {keyed.is_new} ORDER BY position LIMIT 1"
    )
    if found:
        facts = {"column": column.name, "value": found[1]}
        raise AMBIGUOUS_FILE(message.format(**facts), row=found[0], parameter="numbers", choices=choices, **facts)
