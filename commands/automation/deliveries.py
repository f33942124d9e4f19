"""Listing, cancelling and retrying deliveries. A manager works on those of a room, an operator on all."""

import json
from uuid import UUID

from django.db import transaction
from django.db.models import Count, F, OuterRef, QuerySet, Subquery, TextField, UUIDField
from django.db.models.expressions import RawSQL
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.errors.automation import NOT_FAILED, NOT_PENDING
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Listing
from chatrooms.core.web.paging import page_of
from chatrooms.core.wording import Wording
from chatrooms.jobs.models import DELIVERY_NAME, DeliveryStatus
from chatrooms.jobs.outbox import queueing
from chatrooms.jobs.outbox.handlers import cancellable_handlers
from chatrooms.tables.permissions import can_read
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.schema.loading import room_snapshot
from commands.automation.models import Delivery, Schedule
from commands.automation.schemas import DeliveryQuery, OperatorDeliveryOut, RoomDeliveryOut, RoomDeliveryQuery

_CANCELLED = Wording(gettext_noop("Cancelled by {name}."))
# The parameter maps each table to the column that labels its records.
_RECORD_LABEL = """left(
    coalesce(nullif(payload->'after', 'null'), payload->'before') ->> (%s::jsonb ->> (payload->>'table_id')), 200)"""
_RETRIABLE = (DeliveryStatus.FAILED, DeliveryStatus.CANCELLED)


def list_deliveries(query: DeliveryQuery) -> Listing[OperatorDeliveryOut]:
    deliveries = Delivery.objects.defer("payload").filter(status=query.status)
    if query.chatroom_id:
        deliveries = deliveries.filter(room_id=query.chatroom_id)
    return page_of(deliveries, query, OperatorDeliveryOut.of, order="-created_at")


def retry_delivery(delivery_id: UUID) -> OperatorDeliveryOut:
    """Try a delivery again, under the same id."""
    return OperatorDeliveryOut.of(_retry_one(Delivery.objects.defer("payload"), delivery_id))


def list_room_deliveries(access: RoomAccess, query: RoomDeliveryQuery) -> Listing[RoomDeliveryOut]:
    deliveries = _described(access, _of_room(access, query.run_id).filter(status=query.status))
    return page_of(deliveries, query, RoomDeliveryOut.of, order="-created_at")


def count_room_deliveries(access: RoomAccess, run_id: UUID | None = None) -> dict[str, int]:
    """By status, leaving out the many that were delivered."""
    counted = _of_room(access, run_id).exclude(status=DeliveryStatus.DELIVERED)
    return dict(counted.values_list("status").annotate(count=Count("*")))


def cancel_room_delivery(access: RoomAccess, delivery_id: UUID) -> RoomDeliveryOut:
    deliveries = _of_room(access)
    cancelled = _cancel(access, deliveries.filter(id=delivery_id))
    delivery = _one(_described(access, deliveries), delivery_id)
    if not cancelled:
        raise NOT_PENDING(_("This delivery is no longer queued."), status=delivery.status)
    return RoomDeliveryOut.of(delivery)


def cancel_room_deliveries(access: RoomAccess, run_id: UUID | None = None) -> int:
    return _cancel(access, _of_room(access, run_id))


def retry_room_delivery(access: RoomAccess, delivery_id: UUID) -> RoomDeliveryOut:
    access.require_writable()
    return RoomDeliveryOut.of(_retry_one(_described(access, _of_room(access)), delivery_id))


def retry_room_deliveries(access: RoomAccess, status: str, run_id: UUID | None = None) -> int:
    access.require_writable()
    count = _queue_again(_of_room(access, run_id).filter(status=status))
    queueing.wake(access.room_id)
    return count


def _of_room(access: RoomAccess, run_id: UUID | None = None) -> QuerySet[Delivery]:
    access.require_manager()
    deliveries = Delivery.objects.filter(room_id=access.room_id, handler__in=cancellable_handlers())
    return deliveries.filter(run_id=run_id) if run_id else deliveries


def _described(access: RoomAccess, deliveries: QuerySet[Delivery]) -> QuerySet[Delivery]:
    readable = (table for table in room_snapshot(access).tables if can_read(access, table))
    label_ids = {table.id: column.id for table in readable if (column := label_column(table))}
    schedule = Schedule.objects.filter(id=Cast(OuterRef("schedule_id"), UUIDField()))
    return deliveries.defer("payload").annotate(
        record=RawSQL(_RECORD_LABEL, [json.dumps(label_ids)], TextField()),
        schedule_id=KT("payload__schedule_id"),
        name=Coalesce(Subquery(schedule.values("command__name")), DELIVERY_NAME, output_field=TextField()),
    )


def _one(deliveries: QuerySet[Delivery], delivery_id: UUID) -> Delivery:
    delivery = deliveries.filter(id=delivery_id).first()
    if delivery is None:
        raise NOT_FOUND(_("Delivery not found."))
    return delivery


@transaction.atomic
def _cancel(access: RoomAccess, deliveries: QuerySet[Delivery]) -> int:
    """Rows are locked in the order of their ids, as a worker locks them."""
    access.require_writable()
    queued = deliveries.filter(status=DeliveryStatus.PENDING).order_by("id").select_for_update()
    return Delivery.objects.filter(id__in=queued.values("id")).update(
        status=DeliveryStatus.CANCELLED, result=_CANCELLED(name=access.user_name)
    )


def _retry_one(deliveries: QuerySet[Delivery], delivery_id: UUID) -> Delivery:
    retried = _queue_again(deliveries.filter(id=delivery_id))
    delivery = _one(deliveries, delivery_id)
    if not retried:
        raise NOT_FAILED(_("Only a delivery that failed or was cancelled can be retried."), status=delivery.status)
    queueing.wake(delivery.room_id)
    return delivery


def _queue_again(deliveries: QuerySet[Delivery]) -> int:
    """They fall due as of when they were made, which keeps them in their first order."""
    return deliveries.filter(status__in=_RETRIABLE).update(
        status=DeliveryStatus.PENDING, result="", due_at=F("created_at")
    )
