"""The WebSocket form of `/api/chat`: one command, its frames, and a close."""

import logging
import uuid
from contextlib import aclosing
from functools import partial
from typing import Any

import orjson
from django.core.handlers.asgi import ASGIRequest

from chatrooms.core import json
from chatrooms.core.auth.credentials import Caller, authenticate
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import UNAUTHENTICATED
from chatrooms.core.errors.exceptions import as_refusal
from chatrooms.core.errors.workflows import (
    EMPTY_COMMAND,
    INVALID_COMMAND,
    INVALID_COMMAND_ENCODING,
    RUN_EXECUTION_FAILED,
)
from chatrooms.core.permissions import room_access
from chatrooms.core.schemas import parse
from chatrooms.core.web.signatures import signature_caller
from chatrooms.core.web.sockets import CheckedSocket, session_caller
from composer.workflows.api.base import error_body
from composer.workflows.models import WorkflowRun
from composer.workflows.permissions import require_visible
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ChatRequest
from composer.workflows.storage.following import follow

logger = logging.getLogger(__name__)


class ChatConsumer(CheckedSocket):
    has_command = False
    run: WorkflowRun | None = None

    def identify(self, request: ASGIRequest) -> Caller:
        if authorization := request.headers.get("Authorization"):
            return authenticate(authorization)
        if signature := request.GET.get("signature"):
            return signature_caller(signature)[0]
        if caller := session_caller(request):
            return caller
        raise UNAUTHENTICATED(
            "Connect with an Authorization header, a signature, or from a signed-in page of this site."
        )

    def check_rights(self, caller: Caller) -> None:
        if self.run:
            require_visible(caller, self.run)
        elif caller.only_room_id and not caller.via_api_key:
            room_access(caller, caller.only_room_id)
        else:
            caller.load_user()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if not self.has_command:
            self.has_command = True
            self.binary = text_data is None
            self.request_id = uuid.uuid4().hex
            self.correlation_id = ""
            self.in_background(self.serve(text_data or bytes_data or ""))

    async def serve(self, message: str | bytes) -> None:
        try:
            self.run = await self.act(partial(self.start, message))
            await self.relay(self.run)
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
        receipt = {"commandId": run.command_id, "actorId": run.actor_id, "runId": run.id, "workflow": run.workflow_name}
        await self.reply("command.ack", payload=receipt)
        async with aclosing(follow(run.id, self.recheck)) as pages:
            async for page in pages:
                for number, line in page.numbered():
                    await self.reply("agui.event", id=number, payload=orjson.Fragment(line))

    async def reply(self, kind: str, **fields: Any) -> None:
        data = json.dumps({"type": kind, "requestId": self.request_id, "correlationId": self.correlation_id, **fields})
        await (self.send(bytes_data=data) if self.binary else self.send(data.decode()))
