"""The bodies of workflow chat's routes, which are camelCase."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import ConfigDict, Field, StringConstraints, model_validator
from pydantic.alias_generators import to_camel

from chatrooms.core.schemas import Bounded, Shape
from composer.workflows import limits
from composer.workflows.models import Status, WorkflowRun

Key = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Trimmed = Annotated[str, StringConstraints(strip_whitespace=True)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.NAME_LENGTH)]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_LENGTH)]

COMPLETION_STATUS = {Status.RUNNING: 0, Status.WAITING: 0, Status.COMPLETED: 1, Status.FAILED: 3, Status.STOPPED: 4}


class CamelShape(Bounded):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)


class Body(CamelShape):
    """Existing clients send `null` for what they leave out, and keys that mean nothing here."""

    @model_validator(mode="before")
    @classmethod
    def without_nulls(cls, value: Any) -> Any:
        return {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else value


class WorkflowError(CamelShape):
    code: str
    message: str


class InputPart(Body):
    type: str = Field("", description="`text`, `image`, `audio` or `video`. Other parts are dropped.")
    text: Text = ""
    data_base64: str = ""
    media_type: Label = ""
    uri: str = ""
    name: str = ""


class ChatRequest(Body):
    prompt: Text = ""
    input_parts: list[InputPart] = Field([], max_length=limits.INPUT_PARTS)
    workflow: str = Field("", description="The name of a registered workflow.")
    workflow_yamls: list[str] = Field([], description="A bundle, whose first item is the entry. It wins over a name.")
    workflow_yaml: str = Field("", description="A bundle of one.")
    agent_id: str = Field("", description="An actor to continue. Without a bundle or a name, its workflow runs again.")
    chatroom_id: UUID | None = Field(None, description="Gives the run that room's commands and workflows.")
    session_id: Label = ""
    scope_id: str = ""
    metadata: dict[str, Text] = Field({}, description="The entry workflow's first variables.")


class RunReference(Body):
    actor_id: Key
    run_id: Key
    command_id: Label = ""


class ResumeRequest(RunReference):
    step_id: Trimmed = Field("", description="May be left out while only one step waits for a person.")
    approved: bool = False
    user_input: Text = ""
    edited_content: Text = ""
    feedback: Text = ""


class SignalRequest(RunReference):
    signal_name: Key
    step_id: str = ""
    payload: Text = ""


class StopRequest(RunReference):
    reason: Label = ""


class RetryRequest(RunReference):
    workflow_yamls: list[str] = Field([], description="Mended workflows, which replace those of the same names.")
    use_latest: bool = Field(False, description="Replace those under way with the registered ones, as they are now.")
    ask_again: Label = Field("", description="The id of a question or approval to go back to.")


class Receipt(CamelShape):
    accepted: bool = True
    actor_id: str
    run_id: str
    command_id: str
    correlation_id: str


class ResumeReceipt(Receipt):
    step_id: str


class SignalReceipt(ResumeReceipt):
    signal_name: str


class WaitingStep(CamelShape):
    step_id: str
    suspension_type: str
    signal_name: str
    expires_at: datetime | None


class ActorSnapshot(CamelShape):
    actor_id: UUID
    run_id: UUID
    chatroom_id: UUID | None
    workflow_name: str
    last_command_id: str
    status: Status
    completion_status: int = Field(description="0 running or waiting, 1 completed, 3 failed, 4 stopped.")
    state_version: int
    last_event_id: str
    last_updated_at: datetime
    last_success: bool | None
    last_output: str
    last_error: str
    total_steps: int
    requested_steps: int
    completed_steps: int
    role_reply_count: int
    waiting: list[WaitingStep] = []

    @classmethod
    def of_run(cls, run: WorkflowRun) -> "ActorSnapshot":
        completion = COMPLETION_STATUS[Status(run.status)]
        return cls(
            actor_id=run.actor_id,
            run_id=run.id,
            chatroom_id=run.chatroom_id,
            workflow_name=run.workflow_name,
            last_command_id=run.command_id,
            status=Status(run.status),
            completion_status=completion,
            state_version=run.version,
            last_event_id=str(run.last_event_id),
            last_updated_at=run.updated_at,
            last_success=run.status == Status.COMPLETED if completion else None,
            last_output=run.output,
            last_error=run.error,
            total_steps=run.counts.get("total", 0),
            requested_steps=run.counts.get("requested", 0),
            completed_steps=run.counts.get("completed", 0),
            role_reply_count=run.counts.get("replies", 0),
        )


class Agent(CamelShape):
    id: UUID
    type: str = "WorkflowRunGAgent"
    description: str


class TimelineEntry(CamelShape):
    timestamp: datetime
    stage: str
    message: str
    agent_id: str
    step_id: str
    step_type: str
    event_type: str
    data: dict[str, str]


class TakeQuery(CamelShape):
    take: int = Field(200, ge=1, le=1000)


class ActorQuery(CamelShape):
    run_id: str = Field("", description="One of the actor's runs. Without it, the latest.")


class TimelineQuery(TakeQuery, ActorQuery):
    pass


class RoomQuery(CamelShape):
    chatroom_id: UUID | None = Field(None, description="Include what this room adds.")


class CatalogEntry(CamelShape):
    name: str
    description: str
    category: str
    group: str
    group_label: str
    sort_order: int
    source: str
    source_label: str
    show_in_library: bool = True
    is_primitive_example: bool = False
    requires_llm_provider: bool
    primitives: list[str]


class Edge(CamelShape):
    source: str = Field(alias="from")
    to: str
    label: str


class RoleOutline(CamelShape):
    id: str
    name: str
    system_prompt: str
    provider: str
    model: str
    temperature: float | None
    max_tokens: int | None
    max_tool_rounds: int
    max_history_messages: int
    connectors: list[str]


class StepOutline(CamelShape):
    id: str
    type: str
    target_role: str
    parameters: dict[str, Any]
    next: str
    branches: dict[str, str]
    children: "list[StepOutline]"


class DefinitionOutline(CamelShape):
    name: str
    description: str
    closed_world_mode: bool
    roles: list[RoleOutline]
    steps: list[StepOutline]


class WorkflowDetail(CamelShape):
    catalog: CatalogEntry
    yaml: str
    definition: DefinitionOutline
    edges: list[Edge]


class PrimitiveParameter(CamelShape):
    name: str
    type: str
    required: bool
    description: str
    default: str
    enum_values: list[str]


class Primitive(CamelShape):
    name: str
    aliases: list[str]
    category: str
    description: str
    parameters: list[PrimitiveParameter]
    example_workflows: list[str]


class ConnectorOutline(CamelShape):
    name: str
    description: str
    method: str


class Capabilities(CamelShape):
    schema_version: str = "capabilities.v1"
    generated_at_utc: datetime
    primitives: list[Primitive]
    connectors: list[ConnectorOutline]
    workflows: list[CatalogEntry]


class SaveRequest(Shape):
    yaml: str = Field(description="The workflow, bare or in a code fence. It is saved under its `name`.")
    replace: bool = Field(False, description="Overwrite a saved workflow of the same name.")


class SavedOut(Shape):
    id: UUID
    name: str
    description: str
    yaml: str
    author_id: UUID | None
    updated_at: datetime
