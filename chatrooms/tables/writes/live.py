"""Telling open pages that a table has changed. The message holds no values."""

from collections.abc import Iterable
from uuid import UUID

from chatrooms.jobs.events import publish_on_commit


def table_channel(table_id: str | UUID) -> str:
    return f"table:{table_id}"


def announce(table_ids: Iterable[str], run_id: UUID) -> None:
    for table_id in table_ids:
        publish_on_commit(table_channel(table_id), {"table_id": table_id, "run_id": str(run_id)})
