from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field, StringConstraints

from chatrooms.core.schemas import Paging, Shape
from chatrooms.tables.charts.schemas import Chart
from chatrooms.tables.schemas import FileOut

LONGEST_TEXT = 10_000
MOST_FILES = 10

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_TEXT)]
RecordId = Annotated[int, Field(ge=1, lt=2**63)]


class MessageRecord(Shape):
    table_id: UUID
    record_id: RecordId


class AnswerSpec(Shape):
    query: dict[str, Any] = Field(description="A query, as `POST ROOM/query` takes it.")
    inputs: dict[str, Any] = {}
    title: Annotated[str, StringConstraints(max_length=1000)] = ""
    chart: Chart = "auto"


class MessageSpec(Shape):
    text: Text = Field("", description="It may be empty beside files or an answer. `@username` notifies that person.")
    reply_to: UUID | None = None
    record: MessageRecord | None = Field(None, description="Makes it a comment, for those who may read that record.")
    file_ids: list[UUID] = Field([], max_length=MOST_FILES, description="Your uploads to `POST ROOM/attachments`.")
    answer: AnswerSpec | None = Field(None, description="A query that each reader runs with their own rights.")


class MessagePatch(Shape):
    text: Text


class MessageSent(Shape):
    id: UUID
    not_notified: list[str] = Field(description="The usernames of those who were mentioned and cannot see it.")


class MessagesQuery(Paging):
    limit: int = Field(50, ge=1, le=200)
    search: str | None = Field(None, max_length=200, description="Only messages that hold all these words.")
    table_id: UUID | None = Field(None, description="With `record_id`, only that record's comments.")
    record_id: RecordId | None = None
    kind: Literal["message"] | None = Field(None, description="Leaves out runs, approvals and plans.")


class Author(Shape):
    id: UUID
    username: str
    name: str


class SharedAnswer(Shape):
    query: dict[str, Any] | None = Field(None, description="By present names. It is null when there is a `problem`.")
    inputs: dict[str, Any] = {}
    title: str = ""
    chart: Chart = "auto"
    problem: str | None = Field(None, description="Why the caller cannot run it.")


class CardOut(Shape):
    id: UUID = Field(description="Of the run or the plan.")
    title: str
    status: str


class BurstOut(Shape):
    kind: str = Field(description="That of its items.")
    count: int
    has_more: bool = Field(description="Whether it holds more than `count`.")
    cursor: str = Field(description="Give it as `cursor` to list them.")


class ConversationItem(Shape):
    id: UUID
    kind: str = Field(description="message, run, approval, plan, or burst for several of one of the last three")
    text: str = ""
    author: Author | None
    created_at: datetime
    edited_at: datetime | None = None
    reply_to: UUID | None = None
    record: MessageRecord | None = None
    files: list[FileOut] = []
    mentions: list[UUID] = []
    answer: SharedAnswer | None = None
    reference: CardOut | None = None
    burst: BurstOut | None = None


class MessagesSeen(Shape):
    ids: list[UUID] = Field(max_length=1000, description="All up to the newest of them count as read.")


class UnreadOut(Shape):
    count: int = Field(description="It stops at 100.")
