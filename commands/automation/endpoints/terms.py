"""What a publisher agrees to: the command's inputs, output and messages, and the columns that those can show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from chatrooms.core import json
from chatrooms.expressions import display_template, parse
from chatrooms.expressions.syntax.names import walk
from chatrooms.expressions.syntax.nodes import Call, Field, Variable
from chatrooms.expressions.syntax.templates import Hole, split_template
from commands.execution.loading import Runnable
from commands.language.exposure import shown_usage
from commands.language.input_fields import InputField
from commands.models import current_revisions

_TABLE_FUNCTIONS = ("lookup", "matching", "records", "related")
_AUTHORS_KEYS = ("inputs", "values")
"""Under these, `message` is a name that the author chose."""


@dataclass(frozen=True)
class Terms:
    fingerprint: str
    """It is made of ids, so a rename does not change it."""
    revealing: tuple[str, ...]
    """The messages that can show more than their reader sent."""
    sends_mail: bool


def terms_of(runnable: Runnable) -> Terms:
    memo, key = runnable.snapshot.memo, (Terms, runnable.revision.id)
    if key not in memo:
        memo[key] = _work_out(runnable)
    terms: Terms = memo[key]
    return terms


def _work_out(runnable: Runnable) -> Terms:
    compilation, definition = runnable.compilation, runnable.revision.definition
    callees = current_revisions().filter(command_id__in=compilation.callee_ids)
    own_steps = list(_steps_with_messages(definition))
    called_steps = [step for each in callees for step in _steps_with_messages(each.definition)]
    own, called = _texts(own_steps), _texts(called_steps)
    mailed_to = sorted(str(step["recipients"]) for step in own_steps + called_steps if step.get("kind") == "mail")
    columns = {
        column_id for usage in shown_usage(runnable.snapshot, compilation) for _table_id, column_id in usage.columns
    }
    shape = [definition.get("inputs") or [], _targets(compilation.inputs), definition.get("output") or {}]
    fingerprint = sha256(json.dumps([_sorted(shape), own | called, columns, mailed_to])).hexdigest()
    links = {each.name for each in compilation.inputs if each.targets_within}
    # A callee's inputs are whatever its caller read.
    revealing = {text for text in own if _reveals(text, links)} | {text for text in called if _holes(text)}
    shown = tuple(display_template(text, runnable.snapshot) for text in sorted(revealing))
    return Terms(fingerprint, shown, sends_mail=bool(mailed_to))


def _sorted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _sorted(value[key]) for key in sorted(value)}
    return [_sorted(each) for each in value] if isinstance(value, list) else value


def _targets(fields: Sequence[InputField]) -> list[Any]:
    """An input that is `like` a column changes with it."""
    return [[each.type, each.table_id, _targets(each.children)] for each in fields]


def _steps_with_messages(definition: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Refusals and mails. A notification reaches only the room's own people."""
    waiting: list[Any] = [definition.get("steps"), definition.get("actions")]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, dict):
            if isinstance(part.get("message"), str) and part.get("kind") != "notify":
                yield part
            waiting += (each for key, each in part.items() if key not in _AUTHORS_KEYS)


def _texts(steps: Sequence[dict[str, Any]]) -> set[str]:
    return {step[key] for step in steps for key in ("message", "subject") if key in step}


def _holes(message: str) -> list[str]:
    return [piece.text for piece in split_template(message) if isinstance(piece, Hole)]


def _reveals(message: str, links: set[str]) -> bool:
    for node in (node for hole in _holes(message) for node in walk(parse(hole))):
        match node:
            case Variable(name) if name not in ("input", "now", "today"):
                return True
            case Field(Variable("input"), name) if name in links:
                return True
            case Call(name) if name in _TABLE_FUNCTIONS:
                return True
    return False
