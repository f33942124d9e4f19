"""The operator's test of a model: can it be reached, and can it call a tool?"""

import asyncio
import time

from chatrooms.core.errors import Refusal
from composer.llm.catalog import ModelChoice, choice_of, get_model
from composer.llm.failures import ModelFailure
from composer.llm.shapes import TrialOut

TRIAL_SECONDS = 45
TOOL = "report_ready"


def try_model(name: str) -> TrialOut:
    entry, started = get_model(name), time.monotonic()
    try:
        problem = asyncio.run(_problem_with(choice_of(entry)))
    except (ModelFailure, Refusal) as failure:
        problem = str(failure)
    return TrialOut(
        ok=problem is None,
        message=problem or f"{name} answered and called the tool.",
        seconds=round(time.monotonic() - started, 2),
    )


async def _problem_with(choice: ModelChoice) -> str | None:
    # Imported here so that a web process only grows when someone runs a test.
    from pydantic_ai.messages import ModelRequest
    from pydantic_ai.tools import ToolDefinition

    from composer.llm.asking import ask_model
    from composer.llm.providers import clients

    schema = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}
    tool = ToolDefinition(name=TOOL, description="Report a word.", parameters_json_schema=schema)
    prompt = ModelRequest.user_text_prompt(f'Call {TOOL} with the word "ready".')
    try:
        reply = await ask_model(choice, [prompt], payer=None, tools=[tool], timeout=TRIAL_SECONDS)
    finally:
        await clients().close()
    if any(call.tool_name == TOOL and "word" in call.args_as_dict() for call in reply.tool_calls):
        return None
    return f"{choice.name} answered, but did not call the tool. The composer needs tool calls."
