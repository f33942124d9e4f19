"""A command's inputs as a tool's parameters, in the part of JSON Schema that every model server takes.

llama.cpp turns a schema into a grammar, and refuses long lists and most patterns. Gemini refuses lists of types and
large bounds, and Anthropic any name that is not short and ASCII. So rules are told in words, and checked on each run.
"""

import re
from hashlib import sha256
from typing import Any

from chatrooms.core import json
from commands.language.inputs.schemas import JsonSchema

MOST_ENUM_VALUES = 100

_PORTABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_RULES = {
    "format": "Format: {}.",
    "pattern": "Must match the regular expression {}",
    "minimum": "At least {}.",
    "maximum": "At most {}.",
    "minLength": "At least {} characters.",
    "maxLength": "At most {} characters.",
    "minItems": "At least {} items.",
    "maxItems": "At most {} items.",
}


def tool_schema(schema: JsonSchema, name: str = "") -> JsonSchema:
    """An optional input is one that is not required, and a decimal is a string, which keeps it exact."""
    types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    portable: JsonSchema = {"type": types[0]}
    notes = [f"{each}:" for each in dict.fromkeys([name, schema.get("title")]) if each]
    notes += ["A decimal number."] if "number" in types else []
    notes += [schema["description"]] if "description" in schema else []
    if options := [option for option in schema.get("enum", ()) if option is not None]:
        if len(options) <= MOST_ENUM_VALUES:
            portable["enum"] = options
        else:
            notes.append(f"One of {_json(options)}.")
    notes += [f"{key.title()}: {_json(schema[key])}." for key in ("default", "examples") if key in schema]
    notes += [rule.format(schema[key]) for key, rule in _RULES.items() if key in schema]
    if "items" in schema:
        portable["items"] = tool_schema(schema["items"])
    if "properties" in schema:
        portable["properties"] = {
            _alias(key): tool_schema(each, "" if _alias(key) == key else key)
            for key, each in schema["properties"].items()
        }
    if schema.get("required"):
        portable["required"] = [_alias(key) for key in schema["required"]]
    return portable | ({"description": " ".join(notes).removesuffix(":")} if notes else {})


def with_declared_names(value: Any, schema: JsonSchema) -> Any:
    """A tool call's arguments under the names that the command declares, which callers may also use."""
    if isinstance(value, list) and "items" in schema:
        return [with_declared_names(item, schema["items"]) for item in value]
    if not (isinstance(value, dict) and "properties" in schema):
        return value
    properties = schema["properties"]
    declared = {_alias(name): name for name in properties if name not in value}
    named = {declared.get(key, key): item for key, item in value.items()}
    return {name: with_declared_names(item, properties.get(name, {})) for name, item in named.items()}


def _alias(name: str) -> str:
    return name if _PORTABLE_NAME.fullmatch(name) else f"input_{sha256(name.encode()).hexdigest()[:8]}"


def _json(value: Any) -> str:
    return json.dumps(value).decode()
