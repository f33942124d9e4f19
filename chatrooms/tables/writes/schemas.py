from datetime import datetime
from operator import not_
from typing import Annotated, Any, Literal, NotRequired, Self
from uuid import UUID

from pydantic import ConfigDict, Field, model_validator, with_config
from typing_extensions import TypedDict

from chatrooms.core.schemas import Paging, Shape, StoredMessage
from chatrooms.core.wording import lasting as _
from chatrooms.tables import limits
from chatrooms.tables.schemas import RecordOut

Operation = Literal["insert", "update", "delete"]
Status = Literal["succeeded", "failed", "pending_approval", "rejected"]
DeliveryState = Literal["pending", "delivered", "failed", "cancelled", "dropped"]
Values = dict[str, Any]
Positive = Annotated[int, Field(strict=True, ge=1, lt=2**63)]


class Effect(Shape):
    """What a run did to one record, all told. Values are by display name."""

    table_id: str
    table: str
    record_id: int
    op: Operation
    before: Values | None
    after: Values | None


class Outgoing(Shape):
    """A mail or a notification that a dry run would send."""

    kind: Literal["mail", "notify"]
    to: list[str] = Field(description="Addresses, and the names of people.")
    subject: str = ""
    text: str = ""
    trigger: str | None = Field(None, description="The trigger that would send it, if not the command itself.")
    problem: StoredMessage | None = Field(None, description="Why it would not be sent.")


class WouldSend(Shape):
    messages: list[Outgoing] = Field([], exclude_if=not_, description="For a dry run, the first 20 that it would send.")
    more_messages: bool = Field(False, exclude_if=not_)


class RunResult(WouldSend):
    run_id: UUID | None = Field(description="Null for a dry run.")
    status: Status
    output: Any = None
    effects: list[Effect] = Field([], description="Up to the first 1,000, on tables that the caller may read.")
    effect_count: int = 0

    @property
    def http_status(self) -> int:
        return 202 if self.run_id and self.status == "pending_approval" else 200


class Pending(Shape):
    run_id: UUID
    status: Literal["pending_approval"] = "pending_approval"


class RunQuery(Paging):
    command_id: UUID | None = None
    status: Status | None = None


class RunSummary(Shape):
    id: UUID
    run_id: UUID
    kind: str = Field(description="command, create, update, delete, bulk, cells, upsert, bulk_delete, import or undo")
    title: str = Field(description="The name of the command or table.")
    command_id: UUID | None
    revision: int | None
    user_id: UUID
    user_name: str
    source: str
    status: Status
    inputs: Values | None = Field(description="Null where the caller manages only some of the run's tables.")
    output: Any
    error: Values | None
    undone_by: UUID | None = Field(description="The undo, unless that has been undone in turn.")
    requested_at: datetime
    finished_at: datetime


class Person(Shape):
    id: UUID
    name: str


class ApprovalOut(Shape):
    waiting_for: list[Person]
    approved_by: list[Person]
    rejected_by: Person | None
    reason: str
    fingerprint: str = Field(description="Of the gated changes. Send it with an approval to approve only those.")


class DeliveryOut(Shape):
    id: UUID
    handler: str
    name: str = Field(description="Of the callback or trigger.")
    status: DeliveryState
    attempts: int
    result: StoredMessage


class RunOut(RunSummary):
    effects: list[Effect] = Field(description="For a run that waits or was rejected, what it would have changed.")
    effect_count: int
    effects_cursor: str | None = Field(description="Pass it to `…/effects` for the rest.")
    pruned: bool = Field(description="The run is too old to have its changes kept.")
    approval: ApprovalOut | None
    deliveries: list[DeliveryOut] = Field(description="The first 100, failures first.")
    delivery_count: int
    hides_columns: bool = Field(description="The caller is an approver, and the run may change cells hidden from them.")
    can_undo: bool
    can_decide: bool
    can_withdraw: bool


class HistoryEntry(Shape):
    run_id: UUID
    at: datetime
    user_name: str
    kind: str
    title: str = Field(description="The name of the command or table. Empty if the caller may not know of it.")
    op: Operation
    before: Values | None
    after: Values | None


class Consent(Shape):
    fingerprint: str | None = Field(None, description="From the run; the approval is refused if it has changed.")


class Rejection(Shape):
    reason: str = Field("", max_length=2000)


class ApprovalRuleSpec(Shape):
    approver_ids: list[UUID] | None = Field(None, min_length=1, max_length=100)
    approvers: str | None = Field(None, min_length=1, description="An expression that gives a user, or a list of them.")
    on: list[Operation] = Field(["insert", "update", "delete"], min_length=1)
    when: str | None = Field(None, description="A condition on `$row`, and on `$old` for an update.")

    @model_validator(mode="after")
    def _names_approvers_one_way(self) -> Self:
        if (self.approver_ids is None) == (self.approvers is None):
            raise ValueError(_("Give either approver_ids or approvers."))
        return self


class RecordValues(Shape):
    values: Values


class BulkRecord(TypedDict):
    """A plain dict, because making 10,000 models takes longer than inserting them."""

    values: Values


class BulkRecords(Shape):
    records: Annotated[list[BulkRecord], Field(max_length=limits.BULK_RECORDS)]


class BulkUpsert(BulkRecords):
    key: str | Annotated[list[str], Field(min_length=1, max_length=limits.MAX_KEY_COLUMNS)] = Field(
        description="The column, or columns, by which an item matches a record. Every item must fill them."
    )


@with_config(ConfigDict(extra="forbid"))
class BulkChange(TypedDict):
    """With `version`, the request is refused if the record has another by now."""

    id: Positive
    values: Values
    version: NotRequired[Positive]


class BulkChanges(Shape):
    records: Annotated[list[BulkChange], Field(max_length=limits.BULK_RECORDS)]


class BulkIds(Shape):
    ids: Annotated[list[Positive], Field(max_length=limits.BULK_RECORDS)]


class BulkWritten(Shape):
    items: list[RecordOut] = Field(description="The records as they now stand, in id order.")
    ids: list[int] = Field(description="The id of each item's record, in the request's order.")
    inserted: int
    updated: int = Field(description="It leaves out records that had these values already.")


class BulkDeleted(Shape):
    deleted: int
