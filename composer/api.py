from functools import partial

from pydantic import Field
from rest_framework.response import Response

from chatrooms.core.auth.rechecks import Recheck
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.llm import JOB_MODEL_NOT_CONFIGURED
from chatrooms.core.permissions import room_access
from chatrooms.core.web.rest import ApiView, AsyncRoomView, Listing, Paging, RoomView, RootView, Shape, operation
from composer import administration, limits
from composer.consumers.docs import SocketDocs, socket_docs
from composer.history import delete_thread, read_history
from composer.schemas import ClientId, History, Json, Mode, ShownCard, TurnHandle, TurnInput, TurnStatus
from composer.threads.addresses import ThreadAddress
from composer.threads.choices import Pick
from composer.transcript import Transcript
from composer.turns.ending import cancel_turn
from composer.turns.starting import start_turn
from composer.turns.status import wait_for_turn


class ThreadQuery(Shape):
    client_id: ClientId


class ComposerMessage(TurnInput, ThreadQuery):
    pass


class HistoryQuery(ThreadQuery):
    mode: Mode = "composer"


class CardRevision(ThreadQuery):
    approval_id: str
    inputs: Json = Field(description="All of them. A link or a user is an id, or a text to match.")


class ValuePick(Pick, ThreadQuery):
    pass


class TurnQuery(ThreadQuery):
    turn_id: str | None = Field(None, max_length=64, description="Without it, the conversation's latest turn.")
    wait_seconds: float = Field(0, ge=0, le=limits.LONGEST_WAIT_SECONDS)


class ThreadDeletion(Shape):
    thread_id: str
    deleted: bool = True


class Cancellation(Shape):
    thread_id: str
    turn_id: str | None
    cancelled: bool


class ChatView(RoomView):
    api_keys = False

    @operation(TurnHandle, status=202)
    def post(self, body: ComposerMessage) -> TurnHandle:
        """Send the composer a message, or answer the save that waits"""
        return start_turn(
            self.access, body.client_id, TurnInput(message=body.message, resume=body.resume, mode=body.mode)
        )

    def refuse(self, refusal: Refusal) -> Response:
        if refusal.kind is JOB_MODEL_NOT_CONFIGURED:
            # This body has no message, unlike the socket's frame.
            refusal = JOB_MODEL_NOT_CONFIGURED(**refusal.extra)
        return super().refuse(refusal)


class TurnView(AsyncRoomView):
    api_keys = False

    @operation(TurnStatus)
    async def get(self, query: TurnQuery) -> TurnStatus:
        """Read a turn's state, or wait for it to end"""
        recheck = Recheck(self.caller, partial(room_access, room_id=self.access.room_id))
        status = await wait_for_turn(self.access, query.client_id, query.turn_id or None, query.wait_seconds)
        await recheck.before_sending()
        return status


class HistoryView(RoomView):
    api_keys = False

    @operation(History)
    def get(self, query: HistoryQuery) -> History:
        """Read a conversation's transcript and draft"""
        return read_history(self.access, query.client_id, query.mode)


class CardView(RoomView):
    api_keys = False

    @operation(ShownCard)
    def post(self, body: CardRevision) -> ShownCard:
        """Change the inputs of the run that waits, and try it again"""
        return Transcript(self.access, body.client_id).revise_card(body.approval_id, body.inputs)


class PickView(RoomView):
    api_keys = False

    @operation(History)
    def post(self, body: ValuePick) -> History:
        """Say which of a column's values a text stands for in a conversation"""
        Transcript(self.access, body.client_id).pick_value(body.column_id, body.text, body.value)
        return read_history(self.access, body.client_id, "assistant")


class ThreadView(RoomView):
    api_keys = False

    @operation(ThreadDeletion)
    def delete(self, query: ThreadQuery) -> ThreadDeletion:
        """Drop a conversation, cancelling its turn"""
        return ThreadDeletion(thread_id=delete_thread(self.access, query.client_id))


class CancelView(RoomView):
    api_keys = False

    @operation(Cancellation)
    def post(self, query: ThreadQuery) -> Cancellation:
        """Stop a conversation's turn, keeping the conversation"""
        turn_id = cancel_turn(self.access, query.client_id)
        thread_id = ThreadAddress.of(self.access, query.client_id).id
        return Cancellation(thread_id=thread_id, turn_id=turn_id, cancelled=turn_id is not None)


class SocketDocsView(ApiView):
    api_keys = False

    @operation(SocketDocs)
    def get(self) -> SocketDocs:
        """Read the contract of the composer's WebSocket"""
        return socket_docs()


class CheckpointsView(RootView):
    @operation(Listing[administration.CheckpointOut])
    def get(self, query: Paging) -> Listing[administration.CheckpointOut]:
        """List conversations, with their size and age"""
        return administration.list_checkpoints(query)


class CheckpointsResetView(RootView):
    @operation(administration.ResetOut)
    def post(self, body: administration.CheckpointFilter) -> administration.ResetOut:
        """Drop the conversations that match"""
        return administration.reset_checkpoints(body)
