"""The parts of AG-UI's `RunAgentInput` that mean something here."""

import zlib
from typing import Any, Literal
from uuid import UUID

from pydantic import Field, field_validator

from composer.workflows import limits
from composer.workflows.schemas import Body, Key, Label, Text


class Source(Body):
    type: str = Field(description="`data` or `url`.")
    value: str
    mime_type: Label = ""


class Part(Body):
    type: str = Field(description="`text`, `image`, `audio` or `video`.")
    text: Text = ""
    source: Source | None = None


class Message(Body):
    id: str = ""
    role: str
    content: Any = Field("", description="Text, or a list of parts.")


class Content(Body):
    """That of the one message which is read."""

    content: list[Part] = Field(max_length=limits.INPUT_PARTS)

    @field_validator("content", mode="before")
    @classmethod
    def as_parts(cls, value: Any) -> Any:
        return [{"type": "text", "text": value}] if isinstance(value, str) else value


class Context(Body):
    description: Text
    value: Text


class Choice(Body):
    workflow: str = ""
    workflow_yamls: list[str] = []
    chatroom_id: UUID | None = None
    metadata: dict[str, Text] = {}


class Payload(Body):
    approved: bool | None = None
    user_input: Text = ""
    edited_content: Text = ""
    feedback: Text = ""


class ResumeEntry(Body):
    interrupt_id: Key
    status: Literal["resolved", "cancelled"]
    payload: Payload = Field(default_factory=Payload)


class RunAgentInput(Body):
    thread_id: Key = Field(description="Any text. Each of your threads is one actor.")
    run_id: Key
    messages: list[Message] = Field([], max_length=limits.THREAD_MESSAGES, description="The last one is the prompt.")
    context: list[Context] = Field([], max_length=limits.CONTEXT_ENTRIES, description="Every role sees these.")
    forwarded_props: Choice = Field(default_factory=Choice, description="As in `POST /api/chat`.")
    resume: list[ResumeEntry] = Field([], max_length=limits.BRANCHES_AT_ONCE)

    @property
    def prompt_mark(self) -> int:
        """Changes when the user writes another message."""
        latest = next((message.id for message in reversed(self.messages) if message.role == "user"), "")
        return zlib.crc32(latest.encode())
