"""Reading a query's rows one at a time, so that memory follows the largest row and not the table."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection

from chatrooms.tables.reads.records import require_current
from chatrooms.tables.schema.snapshot import Snapshot


@contextmanager
def streamed_rows(snapshot: Snapshot, query: str) -> Iterator[Iterator[tuple[Any, ...]]]:
    """For a query made from the snapshot, in a transaction. No other query can run inside the block."""
    with connection.cursor() as cursor:
        # This locks the query's tables against changes to their columns, so the check holds to the end.
        cursor.execute(f"SELECT * FROM ({query}) whole LIMIT 0")
        require_current(snapshot)
        types = [column.type_code for column in cursor.description]
        with connection.wrap_database_errors, cursor.copy(f"COPY ({query}) TO STDOUT") as copy:
            copy.set_types(types)
            yield copy.rows()
