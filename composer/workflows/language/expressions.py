"""Parameter values with `${…}` holes. A value is expanded once: what a hole yields is never read as an expression."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from django.utils.translation import gettext_noop

from chatrooms.core import wording
from chatrooms.core.wording import Wording
from composer.workflows import limits
from composer.workflows.failures import StepFailed
from composer.workflows.language.functions import FUNCTIONS
from composer.workflows.language.problems import quoted, suggestion
from composer.workflows.language.values import as_number, as_text, at_path, joined, read_json, write_json

Lookup = Callable[[str], str]

CALL = re.compile(r"([A-Za-z_]\w*)\s*\((.*)\)", re.DOTALL)
QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
PUNCTUATION = re.compile(QUOTED.pattern + r"|[(),]")
STEP_RESULT = re.compile(r"(steps\.[^.]+)\.(?:output|json(?:\.(.*))?)")

# A parsed workflow is cached for every reader, so its mistakes are in no reader's language.
_TOO_LONG = Wording(gettext_noop("Expression limit exceeded: at most {most} characters"))
_TOO_DEEP = Wording(gettext_noop("Expression limit exceeded: calls nest at most {most} deep"))
_UNKNOWN = Wording(gettext_noop("unknown function {name}"))
_WRONG_COUNT = Wording(gettext_noop("{name}: wrong number of arguments; write {signature}"))


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    json_path: str | None = None
    qualified: bool = False


@dataclass(frozen=True, slots=True)
class Call:
    function: str
    arguments: "tuple[Expression, ...]"


@dataclass(frozen=True, slots=True)
class Mistake:
    """An expression that fails its step if it is ever evaluated."""

    cause: str
    unknown_function: str = ""

    @property
    def message(self) -> str:
        """Looking for a near match is slow, so it waits until someone will read it."""
        return wording.joined([self.cause, suggestion(self.unknown_function, FUNCTIONS)], "")


Expression = str | Variable | Call | Mistake


@dataclass(frozen=True, slots=True)
class Template:
    source: str
    parts: tuple[Expression, ...]


Value = str | Template | list["Value"] | dict[str, "Value"]


def parse_template(text: str) -> str | Template:
    parts: list[Expression] = []
    position = 0
    while (start := text.find("${", position)) >= 0 and (end := text.find("}", start)) >= 0:
        parts += [text[position:start], parse_expression(text[start + 2 : end], 0)]
        position = end + 1
    return Template(text, (*parts, text[position:])) if parts else text


def parse_expression(text: str, depth: int) -> Expression:
    text = text.strip()
    if len(text) > limits.EXPRESSION_LENGTH:
        return Mistake(_TOO_LONG(most=f"{limits.EXPRESSION_LENGTH:,}"))
    if depth > limits.EXPRESSION_DEPTH:
        return Mistake(_TOO_DEEP(most=limits.EXPRESSION_DEPTH))
    if QUOTED.fullmatch(text):
        return text[1:-1]
    if call := CALL.fullmatch(text):
        return parse_call(call[1], call[2], depth)
    if text.lower() in ("true", "false"):
        return text.lower()
    if as_number(text) is not None:
        return text
    if result := STEP_RESULT.fullmatch(text):
        wants_json = text.startswith(".json", len(result[1]))
        return Variable(result[1], (result[2] or "") if wants_json else None)
    return Variable(text.removeprefix("variables."), qualified=text.startswith("variables."))


def parse_call(name: str, argument_text: str, depth: int) -> Expression:
    function = FUNCTIONS.get(name.lower())
    if function is None:
        return Mistake(_UNKNOWN(name=quoted(name)), name)
    arguments = tuple(parse_expression(piece, depth + 1) for piece in split_arguments(argument_text))
    if not function.fewest <= len(arguments) <= function.most:
        return Mistake(_WRONG_COUNT(name=name, signature=function.signature))
    return Call(name.lower(), arguments)


def split_arguments(text: str) -> Iterator[str]:
    depth = start = 0
    for mark in PUNCTUATION.finditer(text):
        if (sign := mark[0]) != ",":
            depth += (sign == "(") - (sign == ")")
        elif depth == 0:
            yield text[start : mark.start()]
            start = mark.end()
    if text.strip():
        yield text[start:]


@lru_cache(maxsize=32)
def text_at(json_text: str, path: str) -> str:
    """Kept, because each item of a loop may read the same field of the JSON that holds all the items."""
    return as_text(at_path(read_json(json_text), path))


def evaluate(expression: Expression, lookup: Lookup) -> str:
    match expression:
        case Variable(name, None):
            return lookup(name)
        case Variable(name, str(path)):
            return text_at(lookup(name), path)
        case Call(function, arguments):
            return FUNCTIONS[function].apply([partial(evaluate, argument, lookup) for argument in arguments])
        case Mistake():
            raise StepFailed(expression.message)
    return str(expression)


def expand(value: Value, lookup: Lookup) -> str:
    """The text of a parameter. Lists and maps become JSON after their holes are filled, so quotes can't break out."""
    if isinstance(value, str):
        return value
    if isinstance(value, Template):
        return joined("", (evaluate(part, lookup) for part in value.parts))
    if isinstance(value, list):
        return "[" + joined(",", (as_json(item, lookup) for item in value)) + "]"
    return "{" + joined(",", (f"{write_json(key)}:{as_json(item, lookup)}" for key, item in value.items())) + "}"


def as_json(value: Value, lookup: Lookup) -> str:
    text = expand(value, lookup)
    return text if isinstance(value, list | dict) else write_json(text)


def as_written(value: Value) -> Any:
    if isinstance(value, list):
        return [as_written(item) for item in value]
    if isinstance(value, dict):
        return {key: as_written(item) for key, item in value.items()}
    return value.source if isinstance(value, Template) else value


def expressions_in(value: Value | Expression) -> Iterator[Variable | Mistake]:
    if isinstance(value, Variable | Mistake):
        yield value
    elif not isinstance(value, str):
        for inner in inner_values(value):
            yield from expressions_in(inner)


def inner_values(value: Template | Call | list[Value] | dict[str, Value]) -> list[Value | Expression]:
    if isinstance(value, Template):
        return list(value.parts)
    if isinstance(value, Call):
        return list(value.arguments)
    return list(value.values() if isinstance(value, dict) else value)
