"""Reading the run log."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Case, When

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Listing, Paging
from chatrooms.core.web.cursors import seal_cursor, unseal_cursor
from chatrooms.expressions.sight import ALWAYS
from chatrooms.jobs.models import DELIVERY_NAME, Delivery, DeliveryStatus
from chatrooms.tables import limits
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.rule_conditions import RULE_ROW
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.sql import fetch_column
from chatrooms.tables.writes.edits.bulk import key_ids
from chatrooms.tables.writes.engine.gates import sealed
from chatrooms.tables.writes.log import effects
from chatrooms.tables.writes.log.pruning import is_pruned
from chatrooms.tables.writes.models import Approval, Run, RunStatus
from chatrooms.tables.writes.permissions import Viewer
from chatrooms.tables.writes.runs.paging import newest_numbers
from chatrooms.tables.writes.schemas import ApprovalOut, DeliveryOut, Effect, Person, RunOut, RunQuery, RunSummary
from chatrooms.tables.writes.undo.undoing import can_undo

_LISTED_DELIVERIES = 100
_THOSE_THAT_FIT = """
    SELECT number FROM (
        SELECT number, sum(size) OVER (ORDER BY number DESC) - size AS ahead
        FROM writes_run, LATERAL (
            SELECT pg_column_size(inputs) + coalesce(pg_column_size(output), pg_column_size(error), 0)) sized (size)
        WHERE room_id = %s AND number = ANY (%s::bigint[])
    ) runs WHERE ahead < %s"""


def list_runs(access: RoomAccess, query: RunQuery) -> Listing[RunSummary]:
    """Newest first. A page ends early once its runs' inputs and outputs are large."""
    viewer = Viewer.of(access)
    numbers = _newest_visible(viewer, query, query.limit + 1)
    shown = fetch_column(_THOSE_THAT_FIT, [access.room_id, numbers[: query.limit], limits.BYTES_IN_A_PAGE_OF_RUNS])
    page = list(Run.objects.filter(room_id=access.room_id, number__in=shown).order_by("-number"))
    names = user_names(run.user_id for run in page)
    last = min(shown or numbers[:1], default=0)
    return Listing(
        items=[_summary(viewer, run, names) for run in page],
        next_cursor=seal_cursor("runs", last) if numbers and numbers[-1] < last else None,
    )


def _newest_visible(viewer: Viewer, query: RunQuery, count: int) -> list[int]:
    access, below = viewer.access, unseal_cursor("runs", query.cursor) if query.cursor else 2**63 - 1

    def is_wanted(run: Run) -> bool:
        in_room = run.room_id == access.room_id
        return in_room and query.command_id in (None, run.command_id) and query.status in (None, run.status)

    overseen = newest_numbers(
        "room_id", access.room_id, lambda run: is_wanted(run) and viewer.oversees(run), below, count
    )
    own = [] if access.is_manager else newest_numbers("user_id", access.user_id, is_wanted, below, count)
    return sorted({*overseen, *own}, reverse=True)[:count]


def get_run(access: RoomAccess, run_id: UUID, limit: int = limits.INLINE_EFFECTS) -> RunOut:
    viewer = Viewer.of(access)
    run = viewer.find(run_id)
    approval = Approval.objects.filter(run_id=run.id).first() if run.approver_ids is not None else None
    names = user_names([run.user_id, *(run.approver_ids or ())])
    changes = _changes(viewer, run)
    page = changes.page(0, limit)
    deliveries, delivery_count = _deliveries(run, viewer.manages_all_of(run))
    waits = run.status == RunStatus.PENDING_APPROVAL
    return RunOut(
        **dict(_summary(viewer, run, names)),
        effects=page.effects,
        effect_count=len(page.effects) if page.next_position is None else changes.count(),
        effects_cursor=_cursor(page),
        pruned=not waits and is_pruned(run),
        approval=_approval(approval, names) if approval else None,
        deliveries=deliveries,
        delivery_count=delivery_count,
        hides_columns=viewer.approves(run) and _hides_columns(viewer.reader, run),
        can_undo=bool(page.effects) and can_undo(access, room_snapshot(access), run),
        can_decide=approval is not None and access.user_id in approval.waiting_ids,
        can_withdraw=waits and viewer.requested(run),
    )


def list_effects(access: RoomAccess, run_id: UUID, paging: Paging) -> Listing[Effect]:
    viewer = Viewer.of(access)
    start = min(_read_position(paging.cursor or "0"), 2**31 - 1)
    page = _changes(viewer, viewer.find(run_id)).page(start, paging.limit)
    return Listing(items=page.effects, next_cursor=_cursor(page))


def _read_position(cursor: str) -> int:
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) <= 18):
        raise INVALID_REQUEST("cursor: not one that this list gave.")
    return int(cursor)


def user_names(user_ids: Iterable[UUID]) -> dict[UUID, str]:
    users = User.objects.filter(id__in=set(user_ids)).values_list("id", "display_name", "username")
    return {user_id: display_name or username for user_id, display_name, username in users}


def _cursor(page: effects.EffectPage) -> str | None:
    return None if page.next_position is None else str(page.next_position)


def _changes(viewer: Viewer, run: Run) -> effects.Effects:
    if run.status == RunStatus.SUCCEEDED:
        return effects.logged_effects(viewer.reader, run.table_ids, run.number)
    return effects.held_effects(viewer.reader, run, with_gated=viewer.approves(run))


def _hides_columns(reader: Reader, run: Run) -> bool:
    """It follows from the rules alone, and so tells nothing of what the run changes."""
    tables = (table for table in reader.snapshot.tables if UUID(table.id) in run.table_ids)
    return any(reader.shown_if(column, RULE_ROW) != ALWAYS for table in tables for column in table.stored_columns)


def _inputs(viewer: Viewer, run: Run) -> dict[str, Any]:
    """A direct write's inputs name columns and hold values. A value is shown only if its effect shows it."""
    reader, inputs = viewer.reader, dict(run.inputs)
    if run.kind == "command":
        return inputs
    if "definition" in inputs:
        # Steps that ran once can name any cell and value.
        return inputs if viewer.sees_details(run) else {}
    if "values" in inputs and not viewer.sees_details(run):
        # A deleted column has no rule left to hide it by.
        inputs["values"] = {
            each: value for each, value in inputs["values"].items() if each in reader.snapshot.columns_by_id
        }
    if inputs.get("table_id") not in reader.snapshot.table_ids:
        return inputs
    whole = reader.snapshot.table(inputs["table_id"])
    if not reader.hides_any(whole):
        return inputs
    keys = reader.visible(whole).value_keys
    inputs.pop("digest", None)
    inputs |= {
        name: [each for each in inputs[name] if each in keys] for name in inputs.keys() & {"columns", "inner_links"}
    }
    if not keys.keys() >= set(key_ids(inputs)):
        inputs["key"] = None
    if "values" in inputs:
        after = next((effect.after for effect in _changes(viewer, run).page(0, 1).effects), None) or {}
        shown = (each for each in inputs["values"] if keys.get(each) in after)
        inputs["values"] = {each: None if after[keys[each]] is None else inputs["values"][each] for each in shown}
    return inputs


def _summary(viewer: Viewer, run: Run, names: dict[UUID, str]) -> RunSummary:
    sees_all = viewer.sees_details(run)
    error = run.error and {key: value for key, value in run.error.items() if key != "status"}
    return RunSummary(
        id=run.id,
        run_id=run.id,
        kind=run.kind,
        title=run.title,
        command_id=run.command_id,
        revision=run.revision,
        user_id=run.user_id,
        user_name=names.get(run.user_id, ""),
        source=run.source,
        status=run.status,
        inputs=_inputs(viewer, run) if sees_all or viewer.approves(run) else None,
        output=run.output if sees_all else None,
        error=error if sees_all or not error else {"error": error["error"]},
        undone_by=run.undone_by,
        requested_at=run.requested_at,
        finished_at=run.finished_at,
    )


def _deliveries(run: Run, with_triggers: bool) -> tuple[list[DeliveryOut], int]:
    """The run's deliveries and their count.

    Those of triggers may quote any table, so they are left out unless `with_triggers`. They are told from the run's own
    callbacks by their greater depth.
    """
    deliveries = Delivery.objects.filter(run_id=run.id).defer("payload")
    if not with_triggers:
        deliveries = deliveries.filter(depth=run.depth)
    failures_first = Case(When(status=DeliveryStatus.FAILED, then=0), default=1)
    listed = deliveries.annotate(name=DELIVERY_NAME).order_by(failures_first, "position", "created_at")[
        :_LISTED_DELIVERIES
    ]
    shown = [DeliveryOut.of(delivery) for delivery in listed]
    return shown, len(shown) if len(shown) < _LISTED_DELIVERIES else deliveries.count()


def _approval(approval: Approval, names: dict[UUID, str]) -> ApprovalOut:
    def person(user_id: UUID) -> Person:
        return Person(id=user_id, name=names.get(user_id, ""))

    return ApprovalOut(
        waiting_for=list(map(person, approval.waiting_ids)),
        approved_by=list(map(person, approval.approved_by)),
        rejected_by=person(approval.rejected_by) if approval.rejected_by else None,
        reason=approval.reason,
        fingerprint=sealed(approval.fingerprint),
    )
