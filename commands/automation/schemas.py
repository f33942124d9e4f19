from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from chatrooms.core.schemas import Name, Paging, Shape, StoredMessage
from chatrooms.core.wording import lasting as _
from chatrooms.tables.writes.schemas import DeliveryOut, DeliveryState

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
Inputs = Annotated[dict[str, Any], Field(description="An expression for each input, or lists and objects of them.")]

MAX_ACTIONS = 10
MAX_DAYS = 366


class ApiToolSpec(Shape):
    name: Name
    description: str = Field("", max_length=2000)
    method: Method = "POST"
    url: str = Field(max_length=4000, repr=False)
    headers: dict[str, str] = Field({}, repr=False)
    body: Any = Field(None, repr=False)
    open_to_workflows: bool = False


class ApiToolOut(ApiToolSpec):
    """The URL, header values and body are placeholders. Sent back unchanged, they keep what is stored."""

    id: UUID
    host: str


class ApiToolOutline(Shape):
    """As much of a tool as a model may see. Many services put a secret in the path, so it has only the host."""

    id: UUID
    name: str
    method: str
    host: str
    header_names: list[str]
    body_keys: list[str]
    wireable: bool


class ConnectorOut(Shape):
    id: UUID
    name: str
    description: str
    method: str


class SigningSecretOut(Shape):
    secret: str


class InvokeCommand(Shape):
    type: Literal["invoke_command"]
    command_id: UUID
    inputs: Inputs = {}


class Webhook(Shape):
    type: Literal["webhook"]
    id: UUID | None = Field(None, description="Given on saving. Send it back to keep secrets and queued deliveries.")
    url: str | None = Field(None, max_length=4000, repr=False)
    method: Method | None = None
    headers: dict[str, str] = Field({}, repr=False)
    api_tool_id: UUID | None = None
    body: Any = Field(None, repr=False, description="Strings that start with `$row`, `$old` or `$run` are expressions.")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if (self.url is None) == (self.api_tool_id is None):
            raise ValueError(_("Give either url or api_tool_id."))
        if self.api_tool_id and (self.method or self.headers):
            raise ValueError(_("An API tool has its own method and headers."))
        return self


class Notify(Shape):
    type: Literal["notify"]
    recipients: Annotated[list[str], Field(min_length=1, max_length=100)] | str = Field(
        description="User ids, or expressions such as `$row.Owner`."
    )
    message: str = Field(min_length=1, max_length=2000, description="Text with `{expression}` holes.")


class MailAction(Shape):
    type: Literal["mail"]
    recipients: Annotated[list[str], Field(min_length=1, max_length=100)] | str = Field(
        description="Addresses, user ids, or expressions such as `$row.Email` and `$row.Owner`."
    )
    subject: str = Field(min_length=1, max_length=500, description="Text with `{expression}` holes.")
    message: str = Field(min_length=1, max_length=20_000, description="Text with `{expression}` holes.")


Action = Annotated[InvokeCommand | Webhook | Notify | MailAction, Field(discriminator="type")]


class FiringDate(Shape):
    value: str = Field(max_length=2000, description="A date of the record, such as `$row.Due`.", examples=["$row.Due"])
    days_before: int = Field(0, ge=-MAX_DAYS, le=MAX_DAYS, description="Negative for days after.")
    at: str | None = Field(
        None,
        pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$",
        description="The time of day in the company's zone. By default 09:00, or the value's own time if it has one.",
    )


class TriggerSpec(Shape):
    name: Name
    on: Literal["created", "updated", "deleted", "date"]
    date: FiringDate | None = Field(None, description="When a trigger `on` a date fires.")
    when: str | None = Field(None, description="A condition on `$row`, and on `$old` for an update.")
    actions: list[Action] = Field(min_length=1, max_length=MAX_ACTIONS)
    enabled: bool = True

    @model_validator(mode="after")
    def _has_its_date(self) -> Self:
        if (self.on == "date") != (self.date is not None):
            raise ValueError('Give date: {value, days_before} when on is "date", and only then.')
        return self


class TriggerOut(TriggerSpec):
    id: UUID
    table_id: UUID
    creator_id: UUID


class ScheduleSpec(Shape):
    command_id: UUID
    inputs: Inputs = {}
    cron: str = Field(max_length=200, description="Five fields, in the company's time zone.")
    enabled: bool = True


class ScheduleOut(ScheduleSpec):
    id: UUID
    command_name: str
    creator_id: UUID
    next_run_at: datetime | None
    last_run_at: datetime | None
    last_error: StoredMessage | None


class ScheduleQuery(Shape):
    command_id: UUID | None = None


class AgentCall(Shape):
    inputs: dict[str, Any] = {}


class DeliveryQuery(Paging):
    status: DeliveryState = "failed"
    chatroom_id: UUID | None = None


class OperatorDeliveryOut(Shape):
    id: UUID
    handler: str
    status: str
    attempts: int
    result: StoredMessage
    room_id: UUID
    run_id: UUID | None
    created_at: datetime


class RoomDeliveryQuery(Paging):
    status: DeliveryState = "pending"
    run_id: UUID | None = None


class RoomDeliveryOut(DeliveryOut):
    record: str | None = Field(description="The label of the record that fired a trigger.")
    run_id: UUID | None = Field(description="The run that queued it. A schedule's has none.")
    created_at: datetime


class DeliveriesToCancel(Shape):
    run_id: UUID | None = Field(None, description="Only those that this run queued.")


class DeliveriesToRetry(DeliveriesToCancel):
    status: Literal["failed", "cancelled"] = "failed"


class DeliveryCount(Shape):
    count: int
