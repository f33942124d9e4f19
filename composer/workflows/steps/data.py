"""Steps that reshape text."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from chatrooms.core.wording import lasting as _
from composer.workflows.engine.step_run import StepRun
from composer.workflows.failures import StepFailed
from composer.workflows.language import values
from composer.workflows.language.expressions import as_written
from composer.workflows.language.registry import Outcome, Parameter, step_type


@step_type(
    "assign",
    "data",
    Parameter("target", "The variable to set"),
    Parameter("value", "The value; `$input` stands for the step's input"),
)
async def assign(step: StepRun) -> Outcome:
    """Outputs `value`, and stores it in the variable `target`."""
    # Judged as written, so that data such as "$5" is never mistaken for the input.
    written = as_written(step.definition.parameters.get("value", ""))
    means_input = isinstance(written, str) and written.startswith("$") and "${" not in written
    return Outcome(step.input if means_input else step.text("value"), assigned=step.text("target").strip() or None)


def lines(step: StepRun) -> list[str]:
    return step.input.split("\n")


def take_last(step: StepRun) -> str:
    count = step.integer("n")
    return "\n".join(lines(step)[-count:]) if count else ""


def split(step: StepRun) -> str:
    return values.joined(values.SEPARATOR, values.items_of(step.input, step.delimiter("separator")))


def join(step: StepRun) -> str:
    return values.joined(values.unescaped(step.text("separator")), values.items_of(step.input, values.SEPARATOR))


def sort_key(element: Any, path: str) -> tuple[int, Any]:
    try:
        value = values.at_path(element, path)
    except StepFailed:
        return (0, 0)
    return (1, value) if isinstance(value, int | Decimal) else (2, values.as_text(value))


def with_fields(element: Any, fields: list[str]) -> Any:
    if isinstance(element, list):
        return [with_fields(inner, fields) for inner in element]
    return {name: element[name] for name in fields if name in element} if isinstance(element, dict) else element


def json_parse(step: StepRun) -> Any:
    return values.at_path(values.read_json(step.input), step.text("path"))


def json_extract(step: StepRun) -> str:
    found = json_parse(step)
    if isinstance(found, list):
        if sort_by := step.text("sort_by"):
            found.sort(key=lambda element: sort_key(element, sort_by), reverse=step.choice("order") == "desc")
        found = found[: step.integer("n")]
    if fields := values.list_of(step.text("fields")):
        found = with_fields(found, fields)
    return values.write_json(found, indent=True)


OPERATIONS: dict[str, Callable[[StepRun], str]] = {
    "identity": lambda step: step.input,
    "uppercase": lambda step: step.input.upper(),
    "lowercase": lambda step: step.input.lower(),
    "trim": lambda step: step.input.strip(),
    "count": lambda step: str(sum(map(bool, lines(step)))),
    "count_words": lambda step: str(sum(map(bool, step.input.split(" ")))),
    "take": lambda step: "\n".join(lines(step)[: step.integer("n")]),
    "take_last": take_last,
    "distinct": lambda step: "\n".join(dict.fromkeys(lines(step))),
    "reverse_lines": lambda step: "\n".join(reversed(lines(step))),
    "split": split,
    "join": join,
    "json_extract": json_extract,
    "json_parse": lambda step: values.as_text(json_parse(step)),
    "template": lambda step: step.text("template"),
}


@step_type(
    "transform",
    "data",
    Parameter("op", "The operation", "identity", choices=tuple(OPERATIONS), synonyms=("operation",)),
    Parameter(
        "n",
        "How many lines `take` and `take_last`, or elements `json_extract`, keep",
        "5",
        "integer",
        synonyms=("count",),
    ),
    Parameter("separator", "What `split` cuts at, and what `join` puts between items", "\n", synonyms=("delimiter",)),
    Parameter("path", "A dotted path into the JSON input"),
    Parameter("fields", "The keys that `json_extract` keeps", type="list", synonyms=("field",)),
    Parameter("sort_by", "The key by which `json_extract` sorts an array"),
    Parameter("order", "The direction of that sort", "asc", choices=("asc", "desc")),
    Parameter("template", "The text that `template` outputs"),
)
async def transform(step: StepRun) -> str:
    """Changes the input without a model. `count` counts non-empty lines; `split` makes items and `join` undoes it;
    `json_extract` outputs indented JSON, with an array cut to `n` items, and `json_parse` the whole value at `path`."""
    return OPERATIONS[step.choice("op")](step)


@step_type(
    "retrieve_facts",
    "data",
    Parameter("query", "The words to look for"),
    Parameter("top_k", "How many facts to keep", "5", "integer", bounds=(1, 2**31)),
    Parameter("facts", "The facts, when the input is blank", type="list"),
    Parameter("delimiter", "What separates the facts", "\n", synonyms=("separator",)),
)
async def retrieve_facts(step: StepRun) -> str:
    """Ranks the input's lines by how many words of `query` they contain, and outputs the best."""
    facts = values.items_of(step.input, step.delimiter()) or values.list_of(step.text("facts"))
    words = list(dict.fromkeys(step.text("query").casefold().split()))[:100]
    facts.sort(key=lambda fact: -sum(map(fact.casefold().__contains__, words)))
    return "\n".join(facts[: step.integer("top_k")])


@step_type("vote", "data", aliases=("vote_consensus",))
async def vote(step: StepRun) -> str:
    """Outputs the longest of the input's `---` sections."""
    candidates = [section.strip() for section in step.input.split(values.SEPARATOR) if section.strip()]
    if not candidates:
        raise StepFailed(_("There are no candidates to vote on"))
    return max(candidates, key=len)


@step_type(
    "emit",
    "data",
    Parameter("event_type", "The event's name", "custom"),
    Parameter("payload", "The event's content; the input if left out"),
    aliases=("publish",),
)
async def emit(step: StepRun) -> Outcome:
    """Passes the input on, and announces an event in the step's `emit.event_type` and `emit.payload` annotations."""
    payload = step.text("payload") or step.input
    return Outcome(step.input, annotations={"emit.event_type": step.text("event_type"), "emit.payload": payload})
