"""Asking a model that is in no catalog."""

import asyncio

from pydantic_ai.messages import ModelRequest
from pydantic_ai.tools import ToolDefinition

from composer.llm.calls.asking import ask_model
from composer.llm.catalog import ModelChoice

TOOLS = [ToolDefinition(name="report_ready")]


def choice(base_url, **settings):
    usual = {"name": "tried", "provider": "openai", "model": "m", "api_key": "", "thinks_in_text": False}
    return ModelChoice(base_url=base_url, **usual | settings)


def ask(choice, *messages, deltas=None, **options):
    async def on_delta(delta):
        deltas.append((delta.kind, delta.text))

    messages = messages or [ModelRequest.user_text_prompt("Hello")]
    listener = None if deltas is None else on_delta
    return asyncio.run(ask_model(choice, messages, payer=None, tools=TOOLS, on_delta=listener, **options))
