"""Tells a finished reply from one that its server ended early."""

from pydantic_ai.exceptions import ModelConnectionError
from pydantic_ai.messages import ModelResponse

from composer.llm.failures import ReplyFiltered, ReplyTooLong

# The library names the usual reasons. These are Mistral's, Zhipu's, DeepSeek's, vLLM's, Gemini's and gateways'.
_OTHER_REASONS = {
    "model_length": "length",
    "max_tokens": "length",
    "sensitive": "content_filter",
    "safety": "content_filter",
    "recitation": "content_filter",
    "error": "error",
    "network_error": "error",
    "insufficient_system_resource": "error",
    "abort": "error",
    "other": "error",
}


def require_finished(reply: ModelResponse) -> None:
    """A server's own fault is raised as a lost connection, since asking again may well work."""
    details = reply.provider_details or {}
    stated = str(details.get("finish_reason") or details.get("block_reason") or reply.finish_reason)
    reason = _OTHER_REASONS.get(stated.lower(), reply.finish_reason)
    ending = f"The reply ended with '{stated}'."
    if reason == "length":
        raise ReplyTooLong(ending)
    if reason == "content_filter":
        raise ReplyFiltered(ending)
    if reason == "error":
        raise ModelConnectionError(reply.model_name or "", ending, phase="read")
    # A connection that closes in good order before the reply's end is no error to the library.
    if reply.state == "incomplete":
        raise ModelConnectionError(reply.model_name or "", "The reply was cut off.", phase="read")
