"""The short text that stands for a linked record or a user."""

import re

from chatrooms.expressions import Value, types
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable

USER_NAME = "coalesce(nullif(u.display_name, ''), u.username)"
SHOWN_CHARACTERS = 1000
_NUMBERING = re.compile(r"((?<![a-zA-Z])(?i:id|no\.?|nr|number)|[a-z](ID|Id|No|Number)|[#號号])$")


def label_column(table: SnapshotTable) -> SnapshotColumn | None:
    """The column that names a record. Give it the table as its reader sees it."""
    if table.label_id:
        return table.column(table.label_id) if table.label_id in table.value_keys else None
    return automatic_label(table)


def automatic_label(table: SnapshotTable) -> SnapshotColumn | None:
    """The first text or autonumber column, unless the record is a numbered document, such as an order.

    Its number comes first and then its links or dates, and any text after those is only a detail.
    """
    number, is_document = None, False
    for column in table.columns:
        if column.kind.is_text:
            return number if is_document else column
        if number is None and column.kind.is_whole_number and (column.unique or is_numbering(column.name)):
            number = column
        is_document |= bool(number) and (column.kind.holds_link or column.kind.has_date)
    # Beside a link, a plain number is a quantity, and names nothing.
    plain = (each for each in table.columns if each.kind.can_name_record)
    return number or next((each for each in plain if each.kind.has_options or not table.linked_table_ids), None)


def is_numbering(name: str) -> bool:
    """Whether a column's name says that it numbers things, as `Order no.` and `productID` do."""
    return bool(_NUMBERING.search(name))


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
