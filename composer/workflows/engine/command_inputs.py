"""Workflow values are text, so each is read as the type that a command asks for. The command checks the result."""

from typing import Any

from composer.workflows.failures import StepFailed
from composer.workflows.language.values import as_number, read_json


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
