from uuid import UUID

from chatrooms.core.web.rest import Listing, RoomView, RootView, operation
from commands.automation import deliveries
from commands.automation.schedules import schedules
from commands.automation.schemas import (
    ApiToolOut,
    ApiToolSpec,
    DeliveriesToCancel,
    DeliveriesToRetry,
    DeliveryCount,
    DeliveryQuery,
    OperatorDeliveryOut,
    RoomDeliveryOut,
    RoomDeliveryQuery,
    ScheduleOut,
    ScheduleQuery,
    ScheduleSpec,
    SigningSecretOut,
    TriggerOut,
    TriggerSpec,
)
from commands.automation.triggers import triggers
from commands.automation.webhooks import api_tools, signing


class JwtRoomView(RoomView):
    api_keys = False


class ApiToolsView(JwtRoomView):
    @operation(Listing[ApiToolOut])
    def get(self) -> Listing[ApiToolOut]:
        """List the room's API tools."""
        return Listing(items=api_tools.list_api_tools(self.access))

    @operation(ApiToolOut, status=201)
    def post(self, body: ApiToolSpec) -> ApiToolOut:
        """Save an HTTP request as an API tool."""
        return api_tools.create_api_tool(self.access, body)


class ApiToolView(JwtRoomView):
    writes_room = True

    @operation(ApiToolOut)
    def get(self, tool_id: UUID) -> ApiToolOut:
        """Read an API tool, without its secrets."""
        return api_tools.get_api_tool(self.access, tool_id)

    @operation(ApiToolOut)
    def put(self, tool_id: UUID, body: ApiToolSpec) -> ApiToolOut:
        """Replace an API tool. A placeholder keeps the stored value."""
        return api_tools.replace_api_tool(self.access, tool_id, body)

    @operation()
    def delete(self, tool_id: UUID) -> None:
        """Delete an API tool that no command or trigger names."""
        api_tools.delete_api_tool(self.access, tool_id)


class SigningSecretView(JwtRoomView):
    @operation(SigningSecretOut)
    def get(self) -> SigningSecretOut:
        """Read the secret that signs this room's callbacks and webhooks."""
        return SigningSecretOut(secret=signing.get_signing_secret(self.access))


class SecretRotationView(JwtRoomView):
    @operation(SigningSecretOut)
    def post(self) -> SigningSecretOut:
        """Replace the signing secret. The old one signs too for 24 hours."""
        return SigningSecretOut(secret=signing.rotate_signing_secret(self.access))


class TriggersView(RoomView):
    writes_room = True

    @operation(Listing[TriggerOut])
    def get(self, table_id: str) -> Listing[TriggerOut]:
        """List a table's triggers."""
        return Listing(items=triggers.list_triggers(self.access, table_id))

    @operation(TriggerOut, status=201)
    def post(self, table_id: str, body: TriggerSpec) -> TriggerOut:
        """Add a trigger to a table."""
        return triggers.create_trigger(self.access, table_id, body)


class TriggerView(RoomView):
    writes_room = True

    @operation(TriggerOut)
    def get(self, table_id: str, trigger_id: UUID) -> TriggerOut:
        """Read a trigger, without its secrets."""
        return triggers.get_trigger(self.access, table_id, trigger_id)

    @operation(TriggerOut)
    def put(self, table_id: str, trigger_id: UUID, body: TriggerSpec) -> TriggerOut:
        """Replace a trigger, which then acts as the caller."""
        return triggers.replace_trigger(self.access, table_id, trigger_id, body)

    @operation()
    def delete(self, table_id: str, trigger_id: UUID) -> None:
        """Delete a trigger."""
        triggers.delete_trigger(self.access, table_id, trigger_id)


class SchedulesView(JwtRoomView):
    @operation(Listing[ScheduleOut])
    def get(self, query: ScheduleQuery) -> Listing[ScheduleOut]:
        """List the caller's schedules, or for a manager all of the room's."""
        return Listing(items=schedules.list_schedules(self.access, query.command_id))

    @operation(ScheduleOut, status=201)
    def post(self, body: ScheduleSpec) -> ScheduleOut:
        """Run a command on a schedule, as the caller."""
        return schedules.create_schedule(self.access, body)


class ScheduleView(JwtRoomView):
    @operation(ScheduleOut)
    def get(self, schedule_id: UUID) -> ScheduleOut:
        """Read a schedule, with its next run and its last error."""
        return schedules.get_schedule(self.access, schedule_id)

    @operation(ScheduleOut)
    def put(self, schedule_id: UUID, body: ScheduleSpec) -> ScheduleOut:
        """Replace a schedule, which then acts as the caller."""
        return schedules.replace_schedule(self.access, schedule_id, body)

    @operation()
    def delete(self, schedule_id: UUID) -> None:
        """Delete a schedule."""
        schedules.delete_schedule(self.access, schedule_id)


class RoomDeliveriesView(JwtRoomView):
    @operation(Listing[RoomDeliveryOut])
    def get(self, query: RoomDeliveryQuery) -> Listing[RoomDeliveryOut]:
        """List the room's deliveries, newest first; by default those that are queued."""
        return deliveries.list_room_deliveries(self.access, query)


class RoomDeliveriesCancelView(JwtRoomView):
    @operation(DeliveryCount)
    def post(self, body: DeliveriesToCancel) -> DeliveryCount:
        """Cancel every queued delivery of the room, or of one run."""
        return DeliveryCount(count=deliveries.cancel_room_deliveries(self.access, body.run_id))


class RoomDeliveriesRetryView(JwtRoomView):
    @operation(DeliveryCount, status=202)
    def post(self, body: DeliveriesToRetry) -> DeliveryCount:
        """Queue again every failed or every cancelled delivery of the room, or of one run."""
        return DeliveryCount(count=deliveries.retry_room_deliveries(self.access, body.status, body.run_id))


class RoomDeliveryCancelView(JwtRoomView):
    @operation(RoomDeliveryOut)
    def post(self, delivery_id: UUID) -> RoomDeliveryOut:
        """Cancel a queued delivery."""
        return deliveries.cancel_room_delivery(self.access, delivery_id)


class RoomDeliveryRetryView(JwtRoomView):
    @operation(RoomDeliveryOut, status=202)
    def post(self, delivery_id: UUID) -> RoomDeliveryOut:
        """Try a failed or cancelled delivery again, under the same id."""
        return deliveries.retry_room_delivery(self.access, delivery_id)


class DeliveriesView(RootView):
    @operation(Listing[OperatorDeliveryOut])
    def get(self, query: DeliveryQuery) -> Listing[OperatorDeliveryOut]:
        """List deliveries, newest first; by default those that failed."""
        return deliveries.list_deliveries(query)


class DeliveryRetryView(RootView):
    @operation(OperatorDeliveryOut, status=202)
    def post(self, delivery_id: UUID) -> OperatorDeliveryOut:
        """Try a failed or cancelled delivery again, under the same id."""
        return deliveries.retry_delivery(delivery_id)
