from pydantic import Field

from chatrooms.core.schemas import Shape
from commands.plans.schemas import Object


class TemplateOut(Shape):
    key: str
    name: str
    description: str


class TemplateWithPlan(TemplateOut):
    plan: Object = Field(description="As applying it now would send it.")


class SamplesRemoved(Shape):
    removed: int
    kept: int = Field(description="Those that someone edited, or that a real record links to.")
