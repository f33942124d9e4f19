"""Workflow values are text, so each is read as the type that a command asks for. The command checks the result."""

import re
from contextlib import suppress
from typing import Any

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import INVALID_INPUTS
from composer.workflows.failures import StepFailed
from composer.workflows.language.values import as_number, as_text, at_path, read_json


def typed(value: Any, schema: dict[str, Any]) -> Any:
    options = [schema, *schema.get("anyOf", [])]
    kinds = {kind for option in options for kind in as_list(option.get("type", []))}
    shape = {key: item for option in options for key, item in option.items()}
    if isinstance(value, str) and "string" not in kinds:
        value = from_text(value, kinds)
    if isinstance(value, list):
        return [typed(item, shape.get("items", {})) for item in value]
    if isinstance(value, dict):
        return {key: typed(item, shape.get("properties", {}).get(key, {})) for key, item in value.items()}
    return value


def refused_values(inputs: str, refusal: Refusal) -> list[str]:
    """The values that a command would not take as its inputs."""
    values = []
    for error in refusal.extra.get("errors", ()) if refusal.code == INVALID_INPUTS.code else ():
        with suppress(StepFailed):
            values.append(as_text(at_path(read_json(inputs), re.sub(r"^inputs|[][]", ".", error["path"]))))
    return values


def as_list(kinds: str | list[str]) -> list[str]:
    return [kinds] if isinstance(kinds, str) else kinds


def from_text(text: str, kinds: set[str]) -> Any:
    if not text.strip():
        return None
    if "boolean" in kinds:
        return {"true": True, "false": False}.get(text.strip().lower(), text)
    if kinds & {"integer", "number"} and (number := as_number(text)) is not None:
        return int(number) if number == int(number) else number
    try:
        return read_json(text) if kinds & {"array", "object"} else text
    except StepFailed:
        return text
