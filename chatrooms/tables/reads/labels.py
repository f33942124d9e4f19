"""The short text that stands for a linked record or a user."""

from chatrooms.expressions import Value, types
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable

USER_NAME = "coalesce(nullif(u.display_name, ''), u.username)"
SHOWN_CHARACTERS = 1000


def label_column(table: SnapshotTable) -> SnapshotColumn | None:
    """The first text or autonumber column; failing that, the first whole number or select.

    Give it the table as its reader sees it.
    """
    fallback = None
    for column in table.columns:
        if column.kind.is_text:
            return column
        if fallback is None and column.kind.can_name_record:
            fallback = column
    return fallback


def label_sql(reader: Reader, table: SnapshotTable, alias: str) -> str:
    column = label_column(reader.visible(table))
    by_id = f"('#' || {alias}.id)"
    return f"coalesce({reader.cell(column, alias)}::text, {by_id})" if column else by_id


def shortened(label_sql: str) -> str:
    """For showing. A page may repeat one long label thousands of times."""
    return f"left({label_sql}, {SHOWN_CHARACTERS})"


def reference_label_sql(reader: Reader, value: Value) -> str | None:
    """None for a value that is no user or link, or that links to an unreadable table."""
    if isinstance(value.type, types.UserType):
        return f"(SELECT {USER_NAME} FROM core_user u WHERE u.id = {value.sql})"
    if isinstance(value.type, types.LinkType):
        target = reader.snapshot.table(value.type.table_id)
        if reader.can_read(target):
            return f"(SELECT {label_sql(reader, target, 'l')} FROM {reader.source(target)} l WHERE l.id = {value.sql})"
    return None
