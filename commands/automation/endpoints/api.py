from uuid import UUID

from chatrooms.core.web.rest import Listing, PublicView, Reply, operation
from commands.automation.api import JwtRoomView
from commands.automation.endpoints import publishing
from commands.automation.endpoints.addresses import origin_of
from commands.automation.endpoints.schemas import (
    AnyJson,
    CallOut,
    CallQuery,
    CallSummary,
    Confirmation,
    EndpointOut,
    EndpointSpec,
    RunReceipt,
)
from commands.automation.endpoints.webhooks import calls, receiving


class PublisherView(JwtRoomView):
    writes_room = True

    @property
    def origin(self) -> str:
        return origin_of(self.http_request)


class EndpointsView(PublisherView):
    @operation(Listing[EndpointOut])
    def get(self, command_id: UUID) -> Listing[EndpointOut]:
        """List a command's public forms and webhooks."""
        return Listing(items=publishing.list_endpoints(self.access, command_id, self.origin))

    @operation(EndpointOut, status=201)
    def post(self, command_id: UUID, body: EndpointSpec) -> EndpointOut:
        """Publish a command as a form or a webhook, which runs as the caller."""
        return publishing.publish(self.access, command_id, body, self.origin)


class EndpointView(PublisherView):
    @operation(EndpointOut)
    def get(self, command_id: UUID, endpoint_id: UUID) -> EndpointOut:
        """Read a form or a webhook, without its secret."""
        return publishing.get_endpoint(self.access, command_id, endpoint_id, self.origin)

    @operation(EndpointOut)
    def put(self, command_id: UUID, endpoint_id: UUID, body: EndpointSpec) -> EndpointOut:
        """Replace and confirm a form or a webhook. It keeps its address, and then runs as the caller."""
        return publishing.replace_endpoint(self.access, command_id, endpoint_id, body, self.origin)

    @operation()
    def delete(self, command_id: UUID, endpoint_id: UUID) -> None:
        """Revoke an address for good."""
        publishing.revoke(self.access, command_id, endpoint_id)


class ConfirmView(PublisherView):
    @operation(EndpointOut)
    def post(self, command_id: UUID, endpoint_id: UUID, body: Confirmation) -> EndpointOut:
        """Agree to the command as it is now, which ends a pause. It then runs as the caller."""
        return publishing.confirm(self.access, command_id, endpoint_id, body.fingerprint, self.origin)


class CallsView(PublisherView):
    @operation(Listing[CallSummary])
    def get(self, command_id: UUID, endpoint_id: UUID, query: CallQuery) -> Listing[CallSummary]:
        """List a webhook's recent calls, newest first."""
        return calls.list_calls(self.access, command_id, endpoint_id, query)


class CallView(PublisherView):
    @operation(CallOut)
    def get(self, command_id: UUID, endpoint_id: UUID, call_id: UUID) -> CallOut:
        """Read a call, with its body."""
        return calls.get_call(self.access, command_id, endpoint_id, call_id)


class ReplayView(PublisherView):
    # A call runs once however often it is replayed, and a refused replay must still be logged.
    @operation(CallOut)
    def post(self, command_id: UUID, endpoint_id: UUID, call_id: UUID, idempotency_key: str | None) -> CallOut:
        """Run a failed call afresh. Any other call stays as it is."""
        return receiving.replay(self.access, command_id, endpoint_id, call_id)


class WebhookView(PublicView):
    # It has a larger limit of its own, and a call that is past it is listed.
    permission_classes = ()  # type: ignore[assignment]
    writes_room = True

    @operation(RunReceipt, also={202: RunReceipt}, documented_body=AnyJson)
    def post(self, chatroom_id: UUID, webhook_token: str, idempotency_key: str | None) -> Reply:
        """Call an incoming webhook. Its address is its credential."""
        receipt = receiving.receive(self.http_request, chatroom_id, webhook_token, idempotency_key)
        return Reply(receipt, status=receipt.http_status)
