"""One question to a role, with the tool calls that its model makes on the way to an answer."""

import asyncio
import uuid
from base64 import b64decode, b64encode
from typing import Any

from django.utils.translation import gettext_noop
from pydantic_ai import messages as ai
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from chatrooms.core.errors import Refusal
from chatrooms.core.models import User
from chatrooms.core.storage.database import in_database
from chatrooms.core.wording import Wording
from chatrooms.core.wording import lasting as _
from commands.language.inputs.tool_schemas import tool_schema
from composer.llm.calls.asking import Delta, ask_model
from composer.llm.catalog import WORKFLOW_JOB, ModelChoice, named_model, pinned_model
from composer.llm.failures import ModelFailure
from composer.llm.quotas import WORKFLOW_CATEGORY, Payer
from composer.workflows.engine import room
from composer.workflows.engine.roles.history import History
from composer.workflows.engine.step_run import StepRun
from composer.workflows.engine.tools import call_tool
from composer.workflows.failures import LimitExceeded, StepFailed
from composer.workflows.storage import frames

_TIMED_OUT = Wording(gettext_noop("The model call timed out after {milliseconds}ms"))
_NO_ANSWER = Wording(gettext_noop("The model gave no answer. {reason}"))

LINKED_MEDIA: dict[str, Any] = {"image": ai.ImageUrl, "audio": ai.AudioUrl, "video": ai.VideoUrl}


class Conversation:
    def __init__(self, step: StepRun, prompt: str, timeout_ms: int, *, streams: bool) -> None:
        self.step = step
        self.journal = step.journal
        self.prompt = prompt
        self.timeout_ms = timeout_ms
        self.streams = streams
        self.role = step.scope.role(step.definition.role)
        self.history = History(step, self.role)
        self.exchange = ai.ModelMessagesTypeAdapter.validate_python(step.memory.get("exchange", []))

    async def answer(self) -> str:
        if self.role.has_plugins:
            raise StepFailed(
                _("The role '{role}' names event modules, which are not available here").format(role=self.role.id)
            )
        self.journal.close_message(self.step.memory)
        self.journal.commit_soon()
        while True:
            if self.exchange and isinstance(latest := self.exchange[-1], ai.ModelResponse):
                self.extend(ai.ModelRequest([await self.run_tool(call) for call in latest.tool_calls]))
            response = await self.request()
            if not response.tool_calls:
                self.history.add(self.prompt, response.text or "")
                self.journal.counts["replies"] += 1
                return response.text or ""
            if len(self.exchange) >= 2 * self.role.max_tool_rounds:
                raise LimitExceeded(
                    _("Tool round limit exceeded: max_tool_rounds is {most}").format(most=self.role.max_tool_rounds)
                )
            self.extend(response)

    def extend(self, message: ai.ModelMessage) -> None:
        self.exchange.append(message)
        self.step.memory.set(exchange=ai.ModelMessagesTypeAdapter.dump_python(self.exchange, mode="json"))

    async def run_tool(self, call: ai.ToolCallPart) -> ai.ToolReturnPart:
        memory = self.step.memory.child(f"tool:{len(self.exchange)}:{call.tool_call_id}")
        if "result" not in memory.values:
            try:
                result = await call_tool(
                    self.step, memory, call.tool_call_id, call.tool_name, call.args_as_json_str(), chosen_by_model=True
                )
                memory.set(result=result.output)
            except StepFailed as failure:
                memory.set(result=f"Error: {failure.message}")
        return ai.ToolReturnPart(call.tool_name, memory.get("result"), call.tool_call_id)

    def prepare(self) -> tuple[ModelChoice, Payer, list[ToolDefinition]]:
        run = self.step.execution.run
        if run.chatroom_id is None:
            user = User.objects.get(id=run.starter_id)
            return self.model(), Payer(user.company_id, user.department_id, None, user.id), []
        access = self.step.execution.access()
        offered = self.step.execution.from_room(room.offered_commands) if self.role.max_tool_rounds else []
        tools = [
            ToolDefinition(
                name=tool.name, description=tool.description, parameters_json_schema=tool_schema(tool.schema)
            )
            for tool in offered
        ]
        return self.model(), Payer.of(access), tools

    def model(self) -> ModelChoice:
        if self.role.model:
            try:
                return named_model(self.role.model)
            except Refusal:
                pass  # Workflows written elsewhere name their authors' models, and still run on the pinned one.
        return pinned_model(WORKFLOW_JOB)

    async def request(self) -> ai.ModelResponse:
        settings = ModelSettings()
        if self.role.temperature is not None:
            settings["temperature"] = self.role.temperature
        if self.role.max_tokens:
            settings["max_tokens"] = self.role.max_tokens
        try:
            async with self.step.execution.model_calls, asyncio.timeout(self.timeout_ms / 1000):
                choice, payer, tools = await in_database(self.prepare)
                response = await ask_model(
                    choice,
                    self.messages(),
                    payer=payer,
                    category=WORKFLOW_CATEGORY,
                    tools=tools,
                    settings=settings,
                    on_delta=self.on_delta,
                    timeout=self.timeout_ms / 1000 + 1,
                )
        except Refusal as refusal:
            raise StepFailed(refusal.message, code=refusal.code.upper()) from None
        except TimeoutError:
            raise StepFailed(_TIMED_OUT(milliseconds=self.timeout_ms)) from None
        except ModelFailure as failure:
            raise StepFailed(_NO_ANSWER(reason=failure)) from None
        self.journal.close_message(self.step.memory, complete=True)
        for file in response.files:
            self.announce_media(file)
        return response

    def messages(self) -> list[ai.ModelMessage]:
        """The request's media goes with the earliest question of this run that the role still remembers."""
        media = [media_content(part) for part in self.step.execution.request.media]
        messages: list[ai.ModelMessage] = []
        if self.role.system_prompt.strip():
            messages.append(ai.ModelRequest([ai.SystemPromptPart(self.role.system_prompt)]))
        for prompt, output in self.history.earlier_turns():
            messages += [ai.ModelRequest([ai.UserPromptPart(prompt)]), ai.ModelResponse([ai.TextPart(output)])]
        for question, reply in [*self.history.turns(), (self.prompt, None)]:
            messages.append(ai.ModelRequest([ai.UserPromptPart([question, *media] if media else question)]))
            media = []
            if reply is not None:
                messages.append(ai.ModelResponse([ai.TextPart(reply)]))
        return messages + self.exchange

    async def on_delta(self, delta: Delta) -> None:
        memory = self.step.memory
        if delta.kind == "reasoning":
            self.journal.emit(
                frames.custom(frames.REASONING, {**self.source(), "delta": delta.text, "role": self.role.id})
            )
        elif delta.kind == "retraction":
            self.journal.close_message(memory)
        elif self.streams:
            if "message" not in memory.values:
                memory.set(message=f"msg:{uuid.uuid4().hex}")
                self.journal.emit(frames.message_start(memory.get("message"), self.step.name))
            self.journal.emit(frames.message_content(memory.get("message"), delta.text))
        self.journal.commit_soon()

    def announce_media(self, file: ai.BinaryContent) -> None:
        part = {
            "type": file.media_type.partition("/")[0],
            "mediaType": file.media_type,
            "dataBase64": b64encode(file.data).decode(),
        }
        self.journal.emit(frames.custom(frames.MEDIA_CHUNK, {**self.source(), "agentId": self.role.id, "part": part}))

    def source(self) -> dict[str, str]:
        return {"sessionId": self.step.execution.request.session_id, "stepId": self.step.name}


def media_content(part: dict[str, Any]) -> Any:
    """A link goes to the provider as it is, or through pydantic-ai's download, which refuses private addresses."""
    if part["type"] == "text":
        return part["text"]
    if part["data_base64"]:
        return ai.BinaryContent(b64decode(part["data_base64"]), media_type=part["media_type"])
    return LINKED_MEDIA[part["type"]](part["uri"], media_type=part["media_type"])
