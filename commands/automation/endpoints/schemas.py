from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import Field, RootModel, model_validator
from pydantic.json_schema import SkipJsonSchema

from chatrooms.core.schemas import Name, Shape, StoredMessage
from commands.automation.endpoints import limits

State = Literal["live", "paused", "stopped", "revoked"]
CallStatus = Literal["succeeded", "pending_approval", "rejected", "failed"]
RecordIds = Annotated[list[Annotated[int, Field(ge=1, lt=2**63)]], Field(max_length=limits.CHOICES_PER_INPUT)]

_KEYS_OF_KIND = {
    "form": ("description", "thanks", "choices", "left_out"),
    "webhook": ("inputs", "dedupe", "signature", "sample"),
}


class SignatureScheme(Shape):
    scheme: Literal["standard", "hmac"] = Field(description="Standard Webhooks, or an HMAC of the body.")
    header: str | None = Field(None, pattern="^[A-Za-z0-9][A-Za-z0-9-]{0,99}$", description="Where an HMAC is sent.")
    algorithm: Literal["sha256", "sha512", "sha1"] = Field("sha256", description="Of an HMAC.")


class SignatureSpec(SignatureScheme):
    secret: str | None = Field(
        None, min_length=1, max_length=500, repr=False, description="If left out, the saved one stays or one is made."
    )


class Confirmation(Shape):
    fingerprint: str | None = Field(None, description="Refuse if the command's terms are no longer those that I read.")


class EndpointSpec(Confirmation):
    kind: Literal["form", "webhook"]
    name: Name | None = Field(None, description="A form's title. By default, the command's name.")
    show_output: bool = Field(False, description="Give the command's output to whoever ran it.")
    description: str = Field("", max_length=4000, description="Shown above a form.")
    thanks: str = Field("", max_length=2000, description="Shown once a form is sent.")
    choices: dict[str, RecordIds] = Field({}, description="By link input, such as `lines.product`, a form's records.")
    left_out: list[str] = Field([], description="Optional inputs that a form leaves to their defaults.")
    inputs: dict[str, Any] = Field({}, description="For each of the command's inputs, an expression of `$body`.")
    dedupe: str | None = Field(None, min_length=1, description="An expression that gives a call's idempotency key.")
    signature: SignatureSpec | None = None
    sample: Any = Field(None, description="A body against which to check the expressions.")

    @model_validator(mode="after")
    def _only_its_own_keys(self) -> Self:
        for kind, keys in _KEYS_OF_KIND.items():
            if kind != self.kind and (given := [key for key in keys if getattr(self, key)]):
                raise ValueError(f"Only a {kind} takes `{given[0]}`.")
        return self


class Choice(Shape):
    id: int
    label: str


class MessageWarning(Shape):
    message: str = Field(description="A message of the command that can show strangers the room's values.")


class EndpointOut(Shape):
    id: UUID
    url: str
    kind: Literal["form", "webhook"]
    name: str
    command_id: UUID
    publisher_id: UUID
    publisher_name: str
    state: State = Field(description="`stopped` while its publisher may not edit and run the command.")
    fingerprint: str = Field(description="Of the command's inputs, output and messages as they are now.")
    warnings: list[MessageWarning]
    sends_mail: bool = Field(description="Whoever has the address can make the command send email.")
    show_output: bool
    description: str
    thanks: str
    choices: dict[str, list[Choice]]
    left_out: list[str]
    inputs: dict[str, Any]
    dedupe: str | None
    signature: SignatureScheme | None
    sample: Any
    secret: str | None = Field(None, repr=False, description="Only in the answer to the request that made it.")
    created_at: datetime


class AnyJson(RootModel[Any]):
    """Whatever the sender sends."""


class RunReceipt(Shape):
    run_id: UUID
    status: Literal["succeeded", "pending_approval"]
    # It is not sent, so that a repeat gets the very answer that the first call got.
    repeated: SkipJsonSchema[bool] = Field(False, exclude=True)
    output: Any = Field(None, description="Null unless the endpoint has `show_output`.")

    @property
    def http_status(self) -> int:
        return 202 if self.status == "pending_approval" else 200


class CallSummary(Shape):
    id: UUID
    received_at: datetime
    replayed_at: datetime | None
    status: CallStatus
    http_status: int = Field(description="What the sender was answered, or the latest replay.")
    error: str | None
    message: StoredMessage | None
    run_id: UUID | None
    repeated: bool = Field(description="An earlier call had its key, and the run is that call's.")
    can_replay: bool


class CallOut(CallSummary):
    body: str | None = Field(description="As it was sent. Null if its signature or its size was refused.")


class CallQuery(Shape):
    status: CallStatus | None = None
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, description="The `next_cursor` of the previous page.")
