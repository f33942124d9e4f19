"""Tools that offer a plan."""

from textwrap import wrap
from typing import Annotated

from chatrooms.core.schemas import Shape
from commands.plans.applying import check_plan
from composer import limits
from composer.agent.results import sanitised
from composer.agent.tools.base import Context, NoArguments, tool
from composer.agent.tools.drafting import Unquoted, checked_size
from composer.assistant.plans import with_usernames
from composer.schemas import Json
from composer.threads.events import offer_card
from composer.workflows.language.reference import planner_reference


class Proposal(Shape):
    plan: Annotated[Json, Unquoted]


@tool(makes_card=True)
def propose_plan(context: Context, arguments: Proposal) -> Json:
    """Show one card for a whole change to the room's structure."""
    plan = arguments.plan
    checked_size(plan)
    if problems := check_plan(context.access, with_usernames(context.access, plan)):
        shown = {"path", "error", "message", "hint"}
        errors = [problem.model_dump(include=shown, exclude_none=True) for problem in problems]
        return {"error": "invalid_plan", "errors": sanitised(errors)}
    title = str(plan.get("title") or "")[:200]
    return offer_card(context.work.checkpoint, action="apply_plan", title=title, request={"plan": plan})


@tool()
def read_manual(context: Context, arguments: NoArguments) -> Json:
    """Read the YAML language of workflows. Call it only before you put a workflow in a plan."""
    size = limits.RESULT_STRING_CHARACTERS
    return {"parts": wrap(planner_reference(), size, replace_whitespace=False, drop_whitespace=False)}
