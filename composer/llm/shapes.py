from datetime import date
from typing import Literal
from uuid import UUID

from pydantic import Field

from chatrooms.core.shapes import Name, Paging, Shape

ProviderName = Literal["openai", "anthropic", "google"]
ScopeName = Literal["company", "department", "chatroom", "user"]
CategoryName = Literal["custom_table_composer", "workflow_chat"]


class ModelSettingsSpec(Shape):
    provider: ProviderName
    model: Name
    base_url: str | None = Field(None, max_length=2000)
    api_key: str | None = Field(None, max_length=4000, repr=False)
    enabled: bool = True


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
