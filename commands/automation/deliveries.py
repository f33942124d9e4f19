"""What an operator can see of the outbox, which is never a payload, and do about a failure."""

from uuid import UUID

from django.db.models.functions import Now

from chatrooms.core.errors.automation import NOT_FAILED
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.paging import page_of
from chatrooms.core.shapes import Listing
from chatrooms.tables.writes import outbox
from chatrooms.tables.writes.models import DeliveryStatus
from commands.automation.models import Delivery
from commands.automation.shapes import DeliveryQuery, OperatorDeliveryOut


def list_deliveries(query: DeliveryQuery) -> Listing[OperatorDeliveryOut]:
    deliveries = Delivery.objects.defer("payload").filter(status=query.status)
    if query.chatroom_id:
        deliveries = deliveries.filter(room_id=query.chatroom_id)
    return page_of(deliveries, query, OperatorDeliveryOut.of, order="-created_at")


def retry_delivery(delivery_id: UUID) -> OperatorDeliveryOut:
    """Try a failed delivery again, under the same id."""
    row = Delivery.objects.defer("payload").filter(id=delivery_id)
    retried = row.filter(status=DeliveryStatus.FAILED).update(status=DeliveryStatus.PENDING, due_at=Now())
    delivery = row.first()
    if delivery is None:
        raise NOT_FOUND("Delivery not found.")
    if not retried:
        raise NOT_FAILED("Only a delivery that has failed can be retried.")
    outbox.wake(delivery.room_id)
    return OperatorDeliveryOut.of(delivery)
