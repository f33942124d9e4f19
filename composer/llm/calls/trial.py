"""The operator's test of a model: can it be reached, does it call tools, and does it read all of a long prompt?"""

import asyncio
import time

from chatrooms.core.errors import Refusal
from composer.llm.catalog import ModelChoice, choice_of
from composer.llm.failures import ContextTooShort, ModelFailure
from composer.llm.models import CatalogModel
from composer.llm.schemas import TrialOut

TOOL = "report_ready"
FIRST_WORD, SECOND_WORD = "ready", "lantern"
# The composer's instructions and tools with a large room, and then a draft.
INSTRUCTION_BYTES = 27_000
RESULT_BYTES = 9_000

_REQUEST = f'Call {TOOL} with the word "{FIRST_WORD}". Remember the word "{SECOND_WORD}" for your second call.'
_SECOND_REQUEST = f"Now call {TOOL} once more, with the word that the user asked you to remember."


def try_model(entry: CatalogModel) -> TrialOut:
    started = time.monotonic()
    try:
        asyncio.run(_try(choice_of(entry)))
    except (ModelFailure, Refusal) as failure:
        ok, message = False, str(failure)
    else:
        ok, message = True, f"{entry.name} answered and called the tool, and read all of a long prompt."
    return TrialOut(ok=ok, message=message, seconds=round(time.monotonic() - started, 2))


def _padding(size: int) -> str:
    line = "This line only gives the prompt the length of a real one, and asks for nothing at all.\n"
    return line * (size // len(line))


async def _try(choice: ModelChoice) -> None:
    """Ask the model for two words with tool calls. A server that drops older messages loses the request, and fails."""
    # Imported here so that a web process only grows when someone runs a test.
    from pydantic_ai.messages import ModelMessage, ModelRequest, ToolReturnPart, UserPromptPart
    from pydantic_ai.tools import ToolDefinition

    from composer.llm.calls.asking import ask_model
    from composer.llm.providers.clients import clients

    schema = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}
    tools = [ToolDefinition(name=TOOL, description="Report a word.", parameters_json_schema=schema)]
    instructions = f"You are being tested. Call the tool as you are asked.\n{_padding(INSTRUCTION_BYTES)}"
    messages: list[ModelMessage] = [ModelRequest([UserPromptPart(_REQUEST)], instructions=instructions)]
    try:
        first = await ask_model(choice, messages, payer=None, tools=tools)
        if not any(call.tool_name == TOOL and "word" in call.args_as_dict() for call in first.tool_calls):
            raise ModelFailure(f"{choice.name} answered, but did not call the tool. The assistant needs tool calls.")
        result = _padding(RESULT_BYTES // len(first.tool_calls)) + _SECOND_REQUEST
        results = [ToolReturnPart(call.tool_name, result, call.tool_call_id) for call in first.tool_calls]
        messages += [first, ModelRequest(results, instructions=instructions)]
        second = await ask_model(choice, messages, payer=None, tools=tools)
    finally:
        await clients().close()
    if SECOND_WORD not in f"{second.text} {[call.args for call in second.tool_calls]}".lower():
        raise ContextTooShort(
            f"{choice.name} called the tool, but then could not repeat a word of the request. Its server's context "
            "is probably too short: the assistant needs 32,768 tokens."
        )
