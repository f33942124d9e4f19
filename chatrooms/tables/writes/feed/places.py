"""A place in a room's log, and the runs that come after it.

Runs do not commit in the order of their numbers, so one number cannot mark a place. But a run draws its number while
it holds its tables' locks, so whoever wrote a table under a lower number has committed by then. A place is therefore
a number for each table, and a run that commits late is still ahead of the place of each table that it wrote.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from chatrooms.tables.sql import fetch_all
from chatrooms.tables.writes.models import Horizon, RunStatus
from chatrooms.tables.writes.runs.paging import NEWEST_OF_ONE, one_of_each_cohort

END = 2**63 - 1

_LAST = f"""
    SELECT wanted, number
    FROM unnest(%(cohorts)s::bigint[]) wanted, LATERAL ({NEWEST_OF_ONE.format(scope="room_id")} LIMIT 1) newest"""

# As in `NEWEST_OF_ONE`, BETWEEN keeps the planner on the cohorts' index.
_FOLLOWING = """
    SELECT number, wanted FROM unnest(%(cohorts)s::bigint[], %(passed)s::bigint[]) cohorts (wanted, passed), LATERAL (
        SELECT number FROM writes_run
        WHERE room_id = %(id)s AND cohort BETWEEN wanted AND wanted AND number > passed
        ORDER BY cohort, number LIMIT %(count)s) runs
    ORDER BY number LIMIT %(count)s"""


class LoggedRun(NamedTuple):
    number: int
    table_ids: frozenset[str]
    """The followed tables that it read or wrote."""


@dataclass(frozen=True)
class Place:
    numbers: Mapping[str, int]
    """For each followed table, the last run that has been passed, or 0."""
    run_number: int = 0
    """The run that is partly passed, if any. It is finished first, even if an earlier one has since committed."""
    position: int = 0
    """The first of that run's changes that is still to come."""

    def after(self, runs: Iterable[LoggedRun]) -> "Place":
        numbers = dict(self.numbers)
        for run in runs:
            numbers |= {table_id: max(numbers[table_id], run.number) for table_id in run.table_ids}
        return Place(numbers)


class RoomLog:
    """A room's successful runs on some of its tables. Use it within one snapshot of the database."""

    def __init__(self, room_id: UUID, table_ids: Collection[str]) -> None:
        self.room_id, self.table_ids = room_id, frozenset(table_ids)
        horizon = Horizon.objects.filter(room_id=room_id).first() or Horizon(number=0)
        self.horizon = horizon.number
        self.removed = Place({table_id: horizon.removed.get(table_id, 0) for table_id in self.table_ids})
        """The place after the runs that have left the log."""
        # A cohort's runs all have the same tables, so its index serves as one by table.
        self._cohorts = {
            run.cohort: followed
            for run in one_of_each_cohort("room_id", room_id)
            if run.status == RunStatus.SUCCEEDED and (followed := self.table_ids.intersection(map(str, run.table_ids)))
        }

    def place_before(self, number: int) -> Place:
        last = fetch_all(_LAST, {"id": self.room_id, "cohorts": list(self._cohorts), "below": number})
        return self.removed.after(LoggedRun(found, self._cohorts[cohort]) for cohort, found in last)

    def runs_after(self, place: Place, count: int) -> list[LoggedRun]:
        """In order. A run that is partly passed comes alone."""
        if place.run_number:
            query = "SELECT number, cohort FROM writes_run WHERE room_id = %s AND number = %s"
            found = fetch_all(query, [self.room_id, place.run_number])
        else:
            passed = [min(place.numbers[table_id] for table_id in tables) for tables in self._cohorts.values()]
            values = {"id": self.room_id, "cohorts": list(self._cohorts), "passed": passed, "count": count}
            found = fetch_all(_FOLLOWING, values)
        return [LoggedRun(number, self._cohorts[cohort]) for number, cohort in found]

    def run_ids(self, numbers: Iterable[int]) -> dict[int, UUID]:
        query = "SELECT number, id FROM writes_run WHERE room_id = %s AND number = ANY (%s::bigint[]) ORDER BY number"
        return dict(fetch_all(query, [self.room_id, list(set(numbers))]))
