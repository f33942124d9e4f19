"""The WebSocket form of `/api/chat`: one command, its frames, and a close."""

import asyncio
import logging
import uuid
from contextlib import aclosing
from functools import partial
from typing import Any

import orjson

from chatrooms.core import json
from chatrooms.core.access import room_access
from chatrooms.core.credentials import Caller, authenticate
from chatrooms.core.database import in_database
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import UNAUTHENTICATED
from chatrooms.core.errors.workflows import (
    EMPTY_COMMAND,
    INVALID_COMMAND,
    INVALID_COMMAND_ENCODING,
    RUN_EXECUTION_FAILED,
)
from chatrooms.core.failures import as_refusal
from chatrooms.core.shapes import parse
from chatrooms.core.signatures import use_signature
from chatrooms.core.sockets import CountedSocket, handshake_request, signed_in_user_id
from composer.workflows.api.base import error_body
from composer.workflows.following import follow
from composer.workflows.models import WorkflowRun
from composer.workflows.shapes import ChatRequest
from composer.workflows.starting import start_run
from composer.workflows.visibility import require_still_open

logger = logging.getLogger(__name__)

# The acknowledgement says the same, and takes its place.
RUN_CONTEXT_ID = 2


def identify(scope: Any) -> Caller:
    request = handshake_request(scope)
    if authorization := request.headers.get("Authorization"):
        caller = authenticate(authorization)
        caller.load_user()
        return caller
    if signature := request.GET.get("signature"):
        signed = use_signature(signature)
        room_access(signed.user_id, signed.chatroom_id)
        return Caller(signed.user_id, only_room_id=signed.chatroom_id)
    if user_id := signed_in_user_id(request):
        return Caller(user_id)
    raise UNAUTHENTICATED("Connect with an Authorization header, a signature, or from a signed-in page of this site.")


class ChatConsumer(CountedSocket):
    serving: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        try:
            caller = await in_database(identify, self.scope)
            self.count_for(caller.user_id)
        except Refusal:
            await self.close()
        else:
            await self.accept()

    async def disconnect(self, code: int) -> None:
        if self.serving:
            self.serving.cancel()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self.serving is None:
            self.binary = text_data is None
            self.request_id = uuid.uuid4().hex
            self.correlation_id = ""
            self.serving = asyncio.create_task(self.serve(text_data or bytes_data or ""))

    async def serve(self, message: str | bytes) -> None:
        try:
            await self.relay(await in_database(self.start, message))
        except Exception as error:
            if (refusal := as_refusal(error)) is None:
                logger.exception("A workflow socket broke")
                refusal = RUN_EXECUTION_FAILED("The command failed because of a fault in the service.")
            await self.reply("command.error", **error_body(refusal))
        await self.close(1000, "done")

    def start(self, message: str | bytes) -> WorkflowRun:
        try:
            text = message.decode() if isinstance(message, bytes) else message
        except UnicodeError:
            raise INVALID_COMMAND_ENCODING("A binary command must be UTF-8.") from None
        if not text.strip():
            raise EMPTY_COMMAND("The command is empty.")
        try:
            request = parse(ChatRequest, self.payload_of(json.loads(text)))
        except Refusal as refusal:
            raise INVALID_COMMAND(refusal.message) from None
        # The credential may have been revoked since the socket opened.
        self.caller = identify(self.scope)
        return start_run(self.caller, request)

    def payload_of(self, command: Any) -> Any:
        command = command if isinstance(command, dict) else {}
        if isinstance(request_id := command.get("requestId"), str) and request_id.strip():
            self.request_id = request_id[:200]
        if command.get("type") != "chat.command" or not isinstance(command.get("payload"), dict):
            raise INVALID_COMMAND('Send {"type": "chat.command", "payload": {…}}.')
        return command["payload"]

    async def relay(self, run: WorkflowRun) -> None:
        self.correlation_id = run.command_id
        receipt = {"commandId": run.command_id, "actorId": run.id, "workflow": run.workflow_name}
        await self.reply("command.ack", payload=receipt)
        authorization = handshake_request(self.scope).headers.get("Authorization")
        async with aclosing(follow(run.id, partial(require_still_open, self.caller, run, authorization))) as pages:
            async for page in pages:
                for number, line in page.numbered():
                    if number != RUN_CONTEXT_ID:
                        await self.reply("agui.event", id=number, payload=orjson.Fragment(line))

    async def reply(self, kind: str, **fields: Any) -> None:
        data = json.dumps({"type": kind, "requestId": self.request_id, "correlationId": self.correlation_id, **fields})
        await (self.send(bytes_data=data) if self.binary else self.send(data.decode()))
