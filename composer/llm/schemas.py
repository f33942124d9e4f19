from datetime import date
from typing import Literal
from uuid import UUID

from pydantic import Field

from chatrooms.core.schemas import Name, Paging, Shape
from composer.llm.models import CONTEXT_TOKENS_RANGE, MOST_SECONDS

ProviderName = Literal["openai", "anthropic", "google"]
ScopeName = Literal["company", "department", "chatroom", "user"]
CategoryName = Literal["custom_table_composer", "workflow_chat"]


class ModelSettingsSpec(Shape):
    provider: ProviderName
    model: Name
    base_url: str | None = Field(None, max_length=2000)
    api_key: str | None = Field(None, max_length=4000, repr=False)
    enabled: bool = True
    api: Literal["chat_completions", "responses"] | None = Field(None, description="For openai. Null is automatic.")
    timeout_seconds: int | None = Field(None, ge=1, le=MOST_SECONDS)
    context_tokens: int | None = Field(None, ge=CONTEXT_TOKENS_RANGE[0], le=CONTEXT_TOKENS_RANGE[1])


class ModelSpec(ModelSettingsSpec):
    name: Name


class ModelOut(Shape):
    id: UUID
    name: str
    provider: str
    model: str
    base_url: str | None
    has_api_key: bool
    enabled: bool
    api: str | None
    timeout_seconds: int | None
    context_tokens: int | None


class TrialOut(Shape):
    ok: bool
    message: str
    seconds: float


class PinSpec(Shape):
    model: Name


class PinOut(Shape):
    job: str
    model: str | None


class QuotaSpec(Shape):
    scope: ScopeName
    scope_id: UUID
    category: CategoryName
    monthly_tokens: int | None = Field(ge=0, lt=2**63, description="Null removes the quota.")


class QuotaOut(QuotaSpec):
    used_tokens: int


class UsageQuery(Paging):
    scope: ScopeName = "company"
    scope_id: UUID | None = None
    month: date | None = Field(None, description="Any day of it. The default is this month.")


class UsageOut(Shape):
    scope: str
    scope_id: UUID
    category: str
    month: date
    requests: int
    input_tokens: int
    output_tokens: int
