"""Builds a pydantic-ai model for a catalog entry. Each provider's SDK is imported on first use."""

import asyncio

import httpx2
from pydantic_ai.models import Model

from chatrooms.jobs.loops import per_loop
from composer.llm.catalog import ModelChoice
from composer.llm.models import Api
from composer.llm.providers.transport import Pooled

# With no key at all an SDK would take the one in the environment, and send it to any base URL.
NO_KEY = "none"
CONNECT_SECONDS = 10
MAX_CLIENTS = 32


def _client(choice: ModelChoice, transport: Pooled) -> httpx2.AsyncClient:
    timeout = httpx2.Timeout(choice.silence_seconds, connect=CONNECT_SECONDS)
    return httpx2.AsyncClient(transport=transport, timeout=timeout)


def _openai(choice: ModelChoice, pool: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    from composer.llm.providers.compatible import CompatibleModel, CompatibleTransport

    def provider(transport: Pooled) -> OpenAIProvider:
        http = _client(choice, transport)
        return OpenAIProvider(base_url=choice.base_url, api_key=choice.api_key or NO_KEY, http_client=http)

    known = OpenAIProvider.model_profile(choice.model) or {}
    # OpenAI's newer models call tools while reasoning only over the Responses API.
    needs_responses = known.get("openai_chat_function_tools_require_reasoning_off") and known.get(
        "thinking_enabled_by_default"
    )
    if choice.api == Api.RESPONSES or (not choice.api and (needs_responses or not choice.base_url)):
        # Prompts can hold records, and the provider would keep them.
        settings = OpenAIResponsesModelSettings(openai_store=False)
        return OpenAIResponsesModel(choice.model, provider=provider(Pooled(pool)), settings=settings)
    profile = OpenAIModelProfile(
        # OpenAI's reasoning models refuse `max_tokens`, and other servers ignore its successor.
        openai_chat_supports_max_completion_tokens=bool(known.get("openai_supports_reasoning") or not choice.base_url),
        # A gateway may convert the request to another API, so send it as it is and let the server refuse it if need be.
        openai_chat_function_tools_require_reasoning_off=False,
        # Usage is a running total wherever it is sent more than once.
        openai_chat_streaming_repeats_usage_totals=True,
    )
    return CompatibleModel(choice.model, provider=provider(CompatibleTransport(pool, choice)), profile=profile)


def _anthropic(choice: ModelChoice, pool: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    http = _client(choice, Pooled(pool))
    provider = AnthropicProvider(base_url=choice.base_url, api_key=choice.api_key or NO_KEY, http_client=http)
    return AnthropicModel(choice.model, provider=provider, settings={"cache": True})


def _google(choice: ModelChoice, pool: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    http = _client(choice, Pooled(pool))
    provider = GoogleProvider(base_url=choice.base_url, api_key=choice.api_key or NO_KEY, http_client=http)
    return GoogleModel(choice.model, provider=provider)


BUILDERS = {"openai": _openai, "anthropic": _anthropic, "google": _google}


class Clients:
    """The models of one event loop, over one pool of connections."""

    def __init__(self) -> None:
        self._http = httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20))
        self._models: dict[ModelChoice, Model] = {}
        self._building = asyncio.Lock()

    async def model_for(self, choice: ModelChoice) -> Model:
        if model := self._models.get(choice):
            return model
        async with self._building:
            if choice not in self._models:
                if len(self._models) >= MAX_CLIENTS:
                    self._models.clear()
                # Importing an SDK takes a second or more, and the loop has other jobs to run.
                build = BUILDERS[choice.provider]
                self._models[choice] = await asyncio.to_thread(build, choice, self._http)
            return self._models[choice]

    async def close(self) -> None:
        await self._http.aclose()


clients = per_loop(Clients)
