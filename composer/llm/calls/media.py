"""Saying in plain words that a request failed because of the media in it."""

import re
from collections.abc import Sequence

import httpx2
from pydantic_ai import exceptions
from pydantic_ai.messages import BinaryContent, FileUrl, ModelMessage, UserPromptPart

from composer.llm.failures import MediaRefused, MediaUnreachable, ModelFailure

# Servers and the library have no common code for this, but their messages all name the media.
# Beside a hyphen, such a word is part of a model's name.
_NAMES_MEDIA = re.compile(r"(?<!-)(image|audio|video|\bvision)(?!-)|multi-?modal|(media|content).type", re.IGNORECASE)
# To media that a model cannot read, OpenRouter answers 404 and llama.cpp 500.
_REFUSING_STATUSES = (400, 404, 415, 422, 500)
_DOWNLOAD_REFUSED = re.compile(r"private|blocked|DNS|redirect|exceeds|Invalid URL", re.IGNORECASE)


def media_failure(error: Exception, messages: Sequence[ModelMessage]) -> ModelFailure | None:
    """None if the error has nothing to do with the messages' media."""
    prompts = (part.content for message in messages for part in message.parts if isinstance(part, UserPromptPart))
    items = (item for content in prompts if not isinstance(content, str) for item in content)
    media = [item for item in items if isinstance(item, BinaryContent | FileUrl)]
    if any(isinstance(item, FileUrl) for item in media) and _is_failed_download(error):
        return MediaUnreachable("A linked file could not be fetched.")
    if not media or not _is_refusal(error):
        return None
    types = list(dict.fromkeys(item.media_type for item in media))
    named = [each for each in types if each.partition("/")[0] in _words_of(error).lower()]
    return MediaRefused(f"It cannot take the {' or '.join(named or types)} that was sent.")


def _is_failed_download(error: Exception) -> bool:
    """The library wraps the errors of the model's own connection, so bare ones are a download's."""
    if isinstance(error, ValueError):
        return bool(_DOWNLOAD_REFUSED.search(str(error)))
    return isinstance(error, httpx2.HTTPError)


def _is_refusal(error: Exception) -> bool:
    too_long = exceptions.ModelContextWindowExceededError
    if isinstance(error, exceptions.ModelHTTPError):
        refused = error.status_code in _REFUSING_STATUSES and not isinstance(error, too_long)
    else:
        refused = isinstance(error, exceptions.UserError) or type(error) in (RuntimeError, ValueError)
    return refused and bool(_NAMES_MEDIA.search(_words_of(error)))


def _words_of(error: Exception) -> str:
    return str(error.body if isinstance(error, exceptions.ModelHTTPError) else error)
