"""The socket takes frames, calls the same services as REST, and relays the thread's turns."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from django.core.handlers.asgi import ASGIRequest
from django.utils import translation
from pydantic import TypeAdapter, ValidationError

from chatrooms.core import json
from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INTERNAL_ERROR
from chatrooms.core.errors.composer import INVALID_FRAME
from chatrooms.core.errors.exceptions import as_refusal
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.schemas import Shape
from chatrooms.core.storage.database import in_database
from chatrooms.core.web.sockets import CheckedSocket
from chatrooms.jobs import leases
from chatrooms.jobs.events import subscribe
from chatrooms.jobs.flag import Flag
from composer import frames, limits
from composer.consumers.handshake import Visitor, visitor_of
from composer.consumers.relay import TurnRelay
from composer.frames import Closing
from composer.history import delete_thread, read_history
from composer.schemas import TurnInput
from composer.threads.addresses import ThreadAddress
from composer.threads.checkpoints import require_checkpoints
from composer.turns.ending import cancel_turn
from composer.turns.starting import start_turn

logger = logging.getLogger(__name__)

T = TypeVar("T")

_CLIENT_FRAME: TypeAdapter[frames.ClientFrame] = TypeAdapter(frames.ClientFrame)
_FRAME_HELP = "Send {message} | {resume:{decision,message?}} | {action: history|delete_thread|ping}."
_OUR_FAULT = "The server could not answer. Try again."


def _why_closed(refusal: Refusal) -> Closing:
    if refusal.status == 401:
        return Closing.invalid_signature
    return Closing.__members__.get(refusal.code, Closing.not_a_member)


class ComposerConsumer(CheckedSocket):
    visitor: Visitor
    access: RoomAccess
    relay: TurnRelay

    def __init__(self) -> None:
        super().__init__()
        self.malformed_frames = 0
        self.is_closing = False
        self.greeted = Flag()

    def identify(self, request: ASGIRequest) -> Caller:
        self.visitor = visitor_of(request)
        return self.visitor.caller

    def check_rights(self, caller: Caller) -> None:
        self.access = room_access(caller, self.visitor.room_id)

    async def connect(self) -> None:
        """Accepts first, so that a refusal can be explained in a frame."""
        await self.accept()
        self.in_background(self._watch())
        await self.greeted.wait()

    async def _watch(self) -> None:
        """Everything that the socket does unasked, until a check fails."""
        try:
            await self.admit()
            require_checkpoints()
            address = ThreadAddress.of(self.access, self.visitor.client_id)
            self.relay = TurnRelay(address.id, self.send_frame, self.recheck)
            async with subscribe(address.id) as listener:
                await self._greet(address)
                while True:
                    await self.relay.run(listener, limits.RECHECK_SECONDS)
                    await in_database(self.recheck.now)
        except Refusal as refusal:
            await self._close_for(_why_closed(refusal), refusal.message)
        except Exception:
            logger.exception("A composer socket failed")
            await self._close_for(Closing.internal_error, _OUR_FAULT)
        finally:
            self.greeted.set()

    async def _greet(self, address: ThreadAddress) -> None:
        lease = await in_database(leases.current, address.id)
        self.relay.follow(lease.holder if lease else None)
        ids = {"thread_id": address.id, "client_id": address.client_id, "chatroom_id": address.room_id}
        await self.send_frame(frames.Connected(**ids, running_turn_id=self.relay.turn_id))
        self.greeted.set()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self.is_closing:
            return
        try:
            frame = _CLIENT_FRAME.validate_python(json.loads(text_data or ""))
        except (Refusal, ValidationError):
            await self._refuse_malformed()
            return
        try:
            async with self.relay.pause:
                await self._answer(frame)
        except Exception as error:
            refusal = as_refusal(error)
            if refusal is None:
                logger.exception("A composer frame failed")
            if refusal and _why_closed(refusal) is Closing.invalid_signature:
                await self._close_for(Closing.invalid_signature, refusal.message)
            else:
                await self.send_frame(frames.Error.about(refusal or INTERNAL_ERROR(_OUR_FAULT)))

    async def _answer(self, frame: frames.ClientFrame) -> None:
        match frame:
            case frames.MessageFrame() | frames.ResumeFrame():
                handle = await self._call(start_turn, TurnInput(**dict(frame), mode=self.visitor.mode))
                await self.relay.announce(handle.turn_id)
            case frames.HistoryAction():
                history = await self._call(read_history, self.visitor.mode)
                await self.send_frame(frames.HistoryFrame(**dict(history)))
            case frames.DeleteThreadAction():
                thread_id = await self._call(delete_thread)
                await self.relay.catch_up()
                await self.send_frame(frames.ThreadDeleted(thread_id=thread_id))
            case frames.CancelAction():
                await self._call(cancel_turn)
            case frames.PingAction():
                await self.send_frame(frames.Pong())

    async def _call(self, service: Callable[..., T], *arguments: Any) -> T:
        def call() -> T:
            with translation.override(self.visitor.language):
                return service(self.access, self.visitor.client_id, *arguments)

        return await self.act(call)

    async def _refuse_malformed(self) -> None:
        self.malformed_frames += 1
        await self.send_frame(frames.Error.about(INVALID_FRAME(_FRAME_HELP)))
        if self.malformed_frames >= limits.MALFORMED_FRAMES:
            await self.close(Closing.invalid_frame.code)

    async def _close_for(self, why: Closing, message: str) -> None:
        await self.send_frame(frames.Error(error=why.name, message=message))
        await self.close(why.code)

    async def close(self, code: int | None = None, reason: str | None = None) -> None:
        if not self.is_closing:
            self.is_closing = True
            await super().close(code, reason)

    async def send_frame(self, frame: Shape | Mapping[str, Any]) -> None:
        if isinstance(frame, frames.Error):
            frame = frame.model_dump(exclude_none=True)
        if not self.is_closing:
            await self.send(text_data=json.dumps(frame).decode())
