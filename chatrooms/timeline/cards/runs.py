"""Runs and requests for approval, read from the run log."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from operator import attrgetter
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from django.utils.translation import ngettext

from chatrooms.tables import permissions
from chatrooms.tables.reads.alike import shared
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.writes.engine.gates import sealed
from chatrooms.tables.writes.log.effects import any_effect_sql, any_logged_sql
from chatrooms.tables.writes.models import Run, RunStatus
from chatrooms.tables.writes.permissions import Viewer
from chatrooms.tables.writes.runs.paging import NEWEST_OF_ONE, one_of_each_cohort
from chatrooms.tables.writes.templatetags.effects import run_title
from chatrooms.timeline.cards.buried import LOOKED_AT, buried_numbers
from chatrooms.timeline.cards.sources import Card, Source, Span

_OF_COHORT = NEWEST_OF_ONE.format(scope="room_id").replace("%(below)s", "high")
_NEWEST = f"""
    SELECT place, run.* FROM unnest(%(lows)s::bigint[], %(highs)s::bigint[]) WITH ORDINALITY spans (low, high, place),
    LATERAL (
        SELECT id, run.number, kind, title, command_id, user_id, source, status, table_ids, approver_ids, undone_by,
            finished_at, {{more}}
        FROM (
            SELECT earlier.number
            FROM unnest(%(cohorts)s::bigint[]) wanted,
                LATERAL (SELECT FROM ({_OF_COHORT} LIMIT 1) newest WHERE number > low OFFSET 0) active,
                LATERAL ({_OF_COHORT} LIMIT {LOOKED_AT}) earlier
            WHERE earlier.number > low
            UNION SELECT number FROM unnest(%(buried)s::bigint[]) number WHERE number > low AND number < high
            ORDER BY number DESC OFFSET 0
        ) candidates,
        LATERAL (SELECT * FROM writes_run WHERE room_id = %(id)s AND number = candidates.number LIMIT 1) run
        WHERE cohort = ANY (%(cohorts)s::bigint[]) AND {{shown}} ORDER BY candidates.number DESC LIMIT %(count)s
    ) run
    WHERE (SELECT max(number) FROM writes_run WHERE room_id = %(id)s AND number < high) > low
    ORDER BY place, run.number DESC"""
_MAY_OPEN = "(user_id = %(user)s OR cohort = ANY (%(overseen)s::bigint[]))"
_ASKED = "(SELECT waiting_ids::text || fingerprint FROM writes_approval WHERE run_id = run.id)"


class _Log:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.access = reader, reader.access
        self.viewer = Viewer(self.access, permissions.managed_ids(self.access, reader.snapshot), reader)
        self.readable = [table for table in reader.snapshot.tables if reader.can_read(table)]

    def newest(
        self, spans: Sequence[Span], count: int, cohorts: list[Run], shown: str, more: str, buried: Sequence[int] = ()
    ) -> list[list[Run]]:
        found: list[list[Run]] = [[] for _span in spans]
        parameters = {
            "id": self.access.room_id,
            # Only a request for approval is shown for being the person's own.
            "user": self.access.user_id if any(map(_needed_approval, cohorts)) else None,
            "lows": [span.low for span in spans],
            "highs": [span.high for span in spans],
            "cohorts": [run.cohort for run in cohorts],
            "overseen": [run.cohort for run in cohorts if self.viewer.oversees(run)],
            "count": count,
            "buried": list(buried),
        }
        sql = _NEWEST.format(shown=shown, more=more)
        for run in shared((sql, repr(parameters)), lambda: list(Run.objects.raw(sql, parameters))) if cohorts else ():
            found[run.place - 1].append(run)  # type: ignore[attr-defined]
        return found

    def cohorts(self, passes: Callable[[Run], bool]) -> list[Run]:
        return list(filter(passes, shared("cohorts", lambda: one_of_each_cohort("room_id", self.access.room_id))))

    def card(self, kind: str, run: Run, **facts: object) -> Card:
        status = "undone" if run.undone_by else run.status
        facts |= {"may_open": self.viewer.may_open(run), "source": run.source}
        title = run_title(run.kind, self.viewer.title_of(run))
        return Card(kind, run.id, run.number, run.finished_at, run.user_id, title, status, facts, topic=title)


def _needed_approval(run: Run) -> bool:
    return run.approver_ids is not None or run.status == RunStatus.PENDING_APPROVAL


def _decided(reader: Reader, spans: Sequence[Span], count: int) -> list[list[Card]]:
    """Those that changed something that the reader can see, and the outcome of each request that they could see."""
    log = _Log(reader)
    access, readable_ids = log.access, {UUID(table.id) for table in log.readable}
    cohorts = log.cohorts(
        lambda run: (
            run.status != RunStatus.PENDING_APPROVAL
            if run.approver_ids is not None
            else run.status == RunStatus.SUCCEEDED and not readable_ids.isdisjoint(run.table_ids)
        )
    )
    touched = {str(table_id) for run in cohorts for table_id in run.table_ids}
    tables = [table for table in log.readable if table.id in touched]
    changed = any_effect_sql(reader, tables, "run.number")
    shown = f"CASE WHEN approver_ids IS NOT NULL AND {_MAY_OPEN} THEN true ELSE {changed.replace('%', '%%')} END"
    closed = touched - {table.id for table in log.readable if permissions.can_write(access, table)}
    oldest = timezone.now() - timedelta(days=settings.COMPOSER_UNDO_DAYS)

    def card(run: Run) -> Card:
        stands = run.status == RunStatus.SUCCEEDED and not run.undone_by and run.finished_at > oldest
        is_writable = not (access.read_only or run.wrote_closed)  # type: ignore[attr-defined]
        return log.card("run", run, can_undo=stands and is_writable and log.viewer.may_open(run))

    more = f"{any_logged_sql(closed, 'run.number')} AS wrote_closed"
    buried = shared(("buried", *spans, *(each.id for each in tables)), lambda: buried_numbers(reader, tables, spans))
    found = log.newest(spans, count, cohorts, shown, more, buried)
    return [list(map(card, runs)) for runs in found]


def _waiting(reader: Reader, spans: Sequence[Span], count: int) -> list[list[Card]]:
    log = _Log(reader)
    cohorts = log.cohorts(lambda run: run.status == RunStatus.PENDING_APPROVAL)
    found = log.newest(spans, count, cohorts, _MAY_OPEN, f"{_ASKED} AS asked")
    return [
        [log.card("approval", run, approves=log.viewer.approves(run), version=sealed(run.asked or "")) for run in runs]  # type: ignore[attr-defined]
        for runs in found
    ]


RUNS = Source(
    kind="run",
    icon="history",
    template="timeline/cards/run.html",
    position=attrgetter("number"),
    newest=_decided,
    counted=lambda count: ngettext("{count} run", "{count} runs", count),
)
APPROVALS = Source(
    kind="approval",
    icon="clock",
    template="timeline/cards/approval.html",
    position=attrgetter("number"),
    newest=_waiting,
    counted=lambda count: ngettext("{count} request for approval", "{count} requests for approval", count),
)
