"""Which records and cells the rules keep a person from changing. The write path is what enforces it."""

from collections.abc import Collection

from chatrooms.expressions.sight import ALWAYS, NEVER
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.reads.records import fetch_current

RECORD = "record"
"""Stands among the column ids when the whole record is locked."""


def locked_cells(sheet: Sheet, record_ids: Collection[int]) -> dict[int, frozenset[str]]:
    """The ids of the locked columns of each record. It asks the database only if a rule depends on the row."""
    table, reader = sheet.table, sheet.reader.careful
    if table.id not in reader.ruled_ids or table.member_access != "write":
        return dict.fromkeys(record_ids, frozenset())
    columns = [column for column in table.columns if column.kind.writable]
    tests = [(RECORD, reader.holds(table, table.write_rule, "t"))]
    tests += [(c.id, reader.holds(table, rule, "t")) for c in columns for rule in (c.read_rule, c.write_rule)]
    locked = {record_id: {key for key, test in tests if test == NEVER} for record_id in record_ids}
    if locked and (by_row := [(key, test) for key, test in tests if test not in (ALWAYS, NEVER)]):
        for record_id, answers in fetch_current(
            sheet.snapshot,
            f"SELECT t.id, ARRAY[{', '.join(test for _key, test in by_row)}] FROM {reader.source(table)} t"
            f" WHERE t.id IN ({', '.join(f'{each:d}' for each in locked)})",
        ):
            locked[record_id] |= {key for (key, _test), holds in zip(by_row, answers, strict=True) if not holds}
    everything = frozenset([RECORD, *(column.id for column in columns)])
    return {record_id: everything if RECORD in keys else frozenset(keys) for record_id, keys in locked.items()}
