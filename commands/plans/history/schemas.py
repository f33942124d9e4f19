from datetime import datetime
from uuid import UUID

from pydantic import Field

from chatrooms.core.schemas import Paging, Shape
from commands.plans.schemas import Change
from commands.schemas import LanguageQuery


class PlansQuery(Paging, LanguageQuery):
    limit: int = Field(20, ge=1, le=100)


class PlanEntry(Shape):
    id: UUID
    title: str = Field(description="Empty if it has none, or if some of its changes are hidden from the caller.")
    source: str = Field(description="api, assistant, import, template, or hand for a change that was no plan")
    user_id: UUID | None
    user_name: str
    created_at: datetime
    undone_at: datetime | None
    undone_by_name: str
    can_undo: bool = Field(description="By its age and the caller's rights. Later changes may still be in the way.")
    changes: list[Change]
