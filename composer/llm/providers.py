"""Builds a pydantic-ai model for a catalog entry. Each provider's SDK is imported on first use."""

import asyncio

import httpx2
from pydantic_ai.models import Model

from chatrooms.jobs.loops import per_loop
from composer.llm.catalog import ModelChoice

# With no key at all an SDK would take the one in the environment, and send it to any base URL.
NO_KEY = "none"
SILENCE_SECONDS = 180
MAX_CLIENTS = 32


def _openai(choice: ModelChoice, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    from composer.llm.compatible import CompatibleModel

    provider = OpenAIProvider(base_url=choice.base_url, api_key=choice.api_key or NO_KEY, http_client=http)
    if choice.base_url:
        return CompatibleModel(choice.model, provider)
    # OpenAI's newer models call tools while reasoning only over the Responses API.
    return OpenAIResponsesModel(choice.model, provider=provider)


def _anthropic(choice: ModelChoice, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    provider = AnthropicProvider(base_url=choice.base_url, api_key=choice.api_key or NO_KEY, http_client=http)
    return AnthropicModel(choice.model, provider=provider, settings={"cache": True})


def _google(choice: ModelChoice, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(base_url=choice.base_url, api_key=choice.api_key or NO_KEY, http_client=http)
    return GoogleModel(choice.model, provider=provider)


BUILDERS = {"openai": _openai, "anthropic": _anthropic, "google": _google}


class Clients:
    """The models of one event loop, over one pool of connections."""

    def __init__(self) -> None:
        self._http = httpx2.AsyncClient(
            timeout=httpx2.Timeout(SILENCE_SECONDS, connect=10),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
        )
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
