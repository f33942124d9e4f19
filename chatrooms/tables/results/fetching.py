"""Running a statement within its limits, and in a way that holds up no change of structure."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic

from django.db import DatabaseError, connection
from django.utils.translation import gettext_noop

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.tables import QUERY_FAILED
from chatrooms.core.wording import Wording
from chatrooms.tables import sql
from chatrooms.tables.locks import giving_way_sql
from chatrooms.tables.reads.index_building import note_read
from chatrooms.tables.reads.records import SchemaMoved, fetch_current, too_slow
from chatrooms.tables.results.statements import Page
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.sql import CANCELLED, Rows, fetch_batch, sqlstate

_TOO_LARGE = Wording(
    gettext_noop("This query was stopped at its size limit of {size} MB. Ask for fewer rows or columns.")
)


def fetch_page(snapshot: Snapshot, page: Page, *, gives_way: bool) -> tuple[Rows, bool]:
    """As `fetch_batch`. A slow read asks for the indexes that would help it, and so does one that runs out of time."""
    compiled, started = page.statement.compiled, monotonic()
    # In a caller's transaction, a cancelled statement could not start again.
    before = [giving_way_sql(page.statement.table_ids)] if gives_way and not connection.in_atomic_block else []
    try:
        with stopped_after(sql.READ_SECONDS):
            return fetch_batch(page.sql, partial(fetch_current, snapshot, before=before))
    finally:
        note_read(snapshot, compiled.table, compiled.indexes, monotonic() - started)


@contextmanager
def stopped_after(seconds: float) -> Iterator[None]:
    """Tells a statement that reached this time limit from one that a change of structure cancelled."""
    started = monotonic()
    try:
        yield
    except DatabaseError as error:
        if sqlstate(error) != CANCELLED:
            raise
        if monotonic() - started < seconds:
            raise SchemaMoved from None
        raise too_slow(seconds) from None


def too_large(megabytes: int) -> Refusal:
    return QUERY_FAILED(_TOO_LARGE(size=f"{megabytes:,}"), limit="size")
