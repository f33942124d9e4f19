"""What a provider's error means: whether to try again, and what to tell people."""

import random
import re

from pydantic_ai import exceptions

from composer.llm.failures import ContextTooShort, ModelFailure, ModelTooSlow, ReplyFiltered

# The pauses between tries, in seconds. An overloaded provider needs longer than a lost connection does.
PAUSES = (1.0, 3.0)
OVERLOAD_PAUSES = (2.0, 4.0, 8.0, 16.0)
LONGEST_PAUSE_SECONDS = 60

# Ollama's, llama.cpp's and LM Studio's words.
_TOO_LONG = re.compile(r"exceeds? the (available )?context (length|size)|context (length|window) of only")


def pause_after(error: exceptions.ModelAPIError, attempt: int) -> float | None:
    """How long to wait before the next try, if there is to be one."""
    status = error.status_code if isinstance(error, exceptions.ModelHTTPError) else None
    is_refusal = isinstance(error, exceptions.ModelRequestRejectedError | exceptions.ModelQuotaExceededError)
    if is_refusal or _TOO_LONG.search(str(error)) or (status and status < 500 and status not in (408, 409, 429)):
        return None
    is_overload = isinstance(error, exceptions.ModelRateLimitError | exceptions.ModelUnavailableError)
    pauses = OVERLOAD_PAUSES if is_overload or status in (429, 503, 529) else PAUSES
    if attempt >= len(pauses):
        return None
    return min(error.retry_after or pauses[attempt] * random.uniform(0.75, 1.25), LONGEST_PAUSE_SECONDS)


def as_failure(error: Exception) -> ModelFailure:
    origin: BaseException = error
    while origin.__cause__ and not isinstance(origin, ModelFailure):
        origin = origin.__cause__
    if isinstance(origin, ModelFailure):
        return origin
    if isinstance(error, exceptions.ModelHTTPError):
        cause = f"HTTP {error.status_code}: {error.body}"
    else:
        # An SDK says "Connection error." whatever happened.
        detail = f" {origin}" if str(origin) not in str(error) else ""
        cause = f"{type(error).__name__}: {error}{detail}"
    if isinstance(error, exceptions.ModelContextWindowExceededError) or _TOO_LONG.search(cause):
        return ContextTooShort(cause)
    if isinstance(error, exceptions.ModelTimeoutError) and error.phase != "connect":
        return ModelTooSlow(cause)
    return ReplyFiltered(cause) if isinstance(error, exceptions.ContentFilterError) else ModelFailure(cause)
