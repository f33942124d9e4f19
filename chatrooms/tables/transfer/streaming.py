"""Reading a query's rows one at a time, so that memory follows the largest row and not the table."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection


@contextmanager
def streamed_rows(query: str) -> Iterator[Iterator[tuple[Any, ...]]]:
    """No other query can run inside the block."""
    with connection.cursor() as cursor:
        cursor.execute(f"{query} LIMIT 0")
        types = [column.type_code for column in cursor.description]
        with connection.wrap_database_errors, cursor.copy(f"COPY ({query}) TO STDOUT") as copy:
            copy.set_types(types)
            yield copy.rows()
