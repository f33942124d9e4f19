"""Finding a page of the run log without reading the runs that it leaves out.

A filter or a viewer takes all of a cohort or none of it, and a room has few cohorts however long its log is. So one
run of each cohort is judged, and the newest runs of those that pass are merged.
"""

from collections.abc import Callable
from typing import Literal
from uuid import UUID

from chatrooms.tables.sql import fetch_column
from chatrooms.tables.writes.models import Run

# The first column of an index that goes on with `cohort` and `number`.
Scope = Literal["room_id", "user_id"]

_JUDGED = "id, cohort, room_id, command_id, status, table_ids, approver_ids"
_ONE_OF_EACH = """
    WITH RECURSIVE found AS (
        (SELECT {judged} FROM writes_run WHERE {scope} = %(id)s ORDER BY cohort LIMIT 1)
        UNION ALL
        SELECT following.* FROM found, LATERAL (
            SELECT {judged} FROM writes_run WHERE {scope} = %(id)s AND cohort > found.cohort ORDER BY cohort LIMIT 1
        ) following
    )
    SELECT * FROM found"""

# With `=` in place of BETWEEN, the planner could walk the room's runs by number and test each.
NEWEST_OF_ONE = """
    SELECT number FROM writes_run
    WHERE {scope} = %(id)s AND cohort BETWEEN wanted AND wanted AND number < %(below)s
    ORDER BY cohort DESC, number DESC"""

# If a cohort's newest run ranks nth among the cohorts' newest runs, at least n - 1 runs come before it.
_NEWEST = f"""
    SELECT number FROM (
        SELECT wanted, row_number() OVER (ORDER BY number DESC) AS place
        FROM unnest(%(cohorts)s::bigint[]) wanted, LATERAL ({NEWEST_OF_ONE} LIMIT 1) newest
    ) ranked, LATERAL ({NEWEST_OF_ONE} LIMIT greatest(0, %(count)s + 1 - place)) runs
    ORDER BY number DESC LIMIT %(count)s"""


def one_of_each_cohort(scope: Scope, scope_id: UUID) -> list[Run]:
    return list(Run.objects.raw(_ONE_OF_EACH.format(scope=scope, judged=_JUDGED), {"id": scope_id}))


def newest_numbers(scope: Scope, scope_id: UUID, passes: Callable[[Run], bool], below: int, count: int) -> list[int]:
    """The numbers of the last `count` runs before `below` that pass, among a room's or a user's."""
    cohorts = [run.cohort for run in one_of_each_cohort(scope, scope_id) if passes(run)]
    parameters = {"id": scope_id, "cohorts": cohorts, "below": below, "count": count}
    return fetch_column(_NEWEST.format(scope=scope), parameters) if cohorts else []
