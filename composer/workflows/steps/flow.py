"""Steps that decide what runs next."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator

import orjson
import regex

from chatrooms.core.wording import lasting as _
from composer.workflows import limits
from composer.workflows.engine.flow import run_body, run_substep, run_workflow
from composer.workflows.engine.scope import Scope
from composer.workflows.engine.step_run import StepRun
from composer.workflows.failures import LimitExceeded, StepFailed
from composer.workflows.language.definition import DEFAULT_BRANCH, Step
from composer.workflows.language.problems import quoted
from composer.workflows.language.registry import Outcome, Parameter, step_type
from composer.workflows.language.values import as_number, contains, flag, is_true


def needs_branches(*keys: str) -> Callable[[Step], Iterator[str]]:
    def check(step: Step) -> Iterator[str]:
        present = {key.casefold() for key in step.branches}
        return (f"a {step.type} step needs a '{key}' branch under 'branches'" for key in keys if key not in present)

    return check


@step_type(
    "conditional",
    "flow",
    Parameter("condition", "`true`, `false`, `1` or `0`; any other text is looked for in the input"),
    check=needs_branches("true", "false"),
)
async def conditional(step: StepRun) -> Outcome:
    """Passes the input to its `true` or its `false` branch."""
    condition = step.text("condition")
    if condition.strip().lower() in ("true", "false", "1", "0", ""):
        return Outcome(step.input, flag(is_true(condition)))
    return Outcome(step.input, flag(contains(step.input, condition)))


@step_type(
    "switch",
    "flow",
    Parameter("on", "The value to match; the input if left out"),
    check=needs_branches(DEFAULT_BRANCH),
)
async def switch(step: StepRun) -> Outcome:
    """Passes the input to the branch whose key equals the value, else the first that it contains, else `_default`."""
    value = (step.text("on") if step.has("on") else step.input).strip().casefold()
    keys = [key for key in step.definition.branches if key != DEFAULT_BRANCH]
    matches = [key for key in keys if key.casefold() == value] or [key for key in keys if key.casefold() in value]
    return Outcome(step.input, matches[0] if matches else DEFAULT_BRANCH)


def search(pattern: str, text: str) -> bool:
    # Compiling writes counted repeats out, and can't be interrupted.
    repeats = [int(count) or 1 for count in regex.findall(r"\{\s*([0-9]{1,12})", pattern[: limits.REGEX_SIZE])]
    nested = regex.search(r"[)}]\s*\{", pattern[: limits.REGEX_SIZE])
    if len(pattern) > limits.REGEX_SIZE or (math.prod(repeats) if nested else sum(repeats)) > limits.REGEX_SIZE * 10:
        raise LimitExceeded(_("Regex size limit exceeded: the pattern is too long, or repeats too much"))
    try:
        return regex.search(pattern, text, timeout=limits.REGEX_SECONDS, concurrent=True) is not None
    except TimeoutError:
        raise LimitExceeded(
            _("Regex time limit exceeded: a pattern may search for {seconds} s").format(seconds=limits.REGEX_SECONDS)
        ) from None
    except (regex.error, RecursionError, MemoryError, ValueError) as error:
        raise StepFailed(_("The regex is invalid: {cause}").format(cause=error)) from None


async def objection(step: StepRun) -> str | None:
    match step.choice("check"):
        case "not_empty" if not step.input.strip():
            return _("the input is empty")
        case "json_valid":
            try:
                orjson.loads(step.input)
            except orjson.JSONDecodeError:
                return _("the input is not valid JSON")
        case "regex" if not await step.execution.compute(search, step.required("pattern"), step.input):
            return _("the input does not match the pattern")
        case "max_length" if len(step.input) > step.integer("max"):
            return _("the input is longer than {most} characters").format(most=step.integer("max"))
        case "contains" if not contains(step.input, step.required("keyword")):
            return _("the input does not contain {text}").format(text=quoted(step.text("keyword")))
    return None


@step_type(
    "guard",
    "flow",
    Parameter("check", "The test", "not_empty", choices=("not_empty", "json_valid", "regex", "max_length", "contains")),
    Parameter("pattern", "For `regex`: a case-sensitive pattern to search for"),
    Parameter("max", "For `max_length`: the most characters", type="integer"),
    Parameter("keyword", "For `contains`: the text to find"),
    Parameter("on_fail", "What a failed test does", "fail", choices=("fail", "skip", "branch")),
    Parameter("branch_target", "For `branch`: the step to go to", type="step"),
    aliases=("assert",),
)
async def guard(step: StepRun) -> Outcome | str:
    """Passes the input on if it meets a test."""
    reason = await objection(step)
    if reason is None:
        return step.input
    action = step.choice("on_fail")
    if action == "fail":
        raise StepFailed(_("guard check '{check}' failed: {reason}").format(check=step.choice("check"), reason=reason))
    jump_to = step.required("branch_target").strip() if action == "branch" else None
    return Outcome(step.input, jump_to=jump_to, annotations={"guard.reason": reason})


def check_while(step: Step) -> Iterator[str]:
    most = step.parameters.get("max_iterations", "")
    if isinstance(most, str):
        positive = (as_number(most) or 0) >= 1
        if not positive and (most.strip() or not step.parameters.get("condition")):
            yield _("a while step needs a 'condition' or a positive 'max_iterations'")


@step_type(
    "while",
    "flow",
    Parameter("step", "The type of step to repeat, unless there are `children`", "llm_call", "step_type"),
    Parameter(
        "condition", "Tested after each round; sees only `output`, `input`, `iteration` and `max_iterations`", "true"
    ),
    Parameter("max_iterations", "The most rounds", "10", "integer", bounds=(1, 2**31)),
    Parameter("sub_param_*", "Parameters of the repeated step; they see the same four names"),
    aliases=("loop",),
    check=check_while,
    runs_children=True,
)
async def repeat(step: StepRun) -> str:
    """Repeats a step, or its `children`, on the last output while `condition` holds."""
    most = step.integer("max_iterations")
    done, text = step.memory.get("iteration", 0), step.memory.get("latest", step.input)

    def loop_names() -> dict[str, str]:
        return {"output": text, "iteration": str(done), "max_iterations": str(most)}

    while True:
        body = step.substep(f"iter_{done}", step.text("step"), prefix="sub_param_")
        text = await run_body(step, body, text, loop_names(), isolated=True)
        step.memory.child(body.id).drop()
        done += 1
        names = {"input": text, **loop_names()}
        if done >= most or not is_true(step.text("condition", only=names)):
            return text
        step.memory.set(iteration=done, latest=text)
        await step.journal.pace()


def check_workflow_call(step: Step) -> Iterator[str]:
    if not step.parameters.get("workflow"):
        yield _("a workflow_call step needs the parameter 'workflow'")
    lifecycle = step.parameters.get("lifecycle", "")
    if isinstance(lifecycle, str) and lifecycle.strip().lower() not in ("", *LIFECYCLE.choices):
        yield _("'lifecycle' must be one of {choices}").format(choices=", ".join(LIFECYCLE.choices))


LIFECYCLE = Parameter("lifecycle", "Has no effect", "singleton", choices=("singleton", "transient", "scope"))


@step_type(
    "workflow_call",
    "flow",
    Parameter("workflow", "Its name, in the bundle or else among the registered workflows", required=True),
    LIFECYCLE,
    aliases=("sub_workflow",),
    check=check_workflow_call,
)
async def workflow_call(step: StepRun) -> str:
    """Runs another workflow on the input, with fresh variables, and outputs its result."""
    if step.scope.depth >= limits.CALL_DEPTH:
        raise LimitExceeded(
            _("Call depth limit exceeded: workflows may call each other {most} deep").format(most=limits.CALL_DEPTH)
        )
    memory = step.memory.child("call")
    if "source" not in memory.children:
        source = await step.execution.find_workflow(step.required("workflow").strip())
        memory.child("source").set(yaml=source, unapproved=step.scope.unapproved)
    scope = await Scope.open(step.execution, memory, step.scope.depth + 1)
    return await run_workflow(scope, step.input, step)


@step_type(
    "cache",
    "flow",
    Parameter("cache_key", "What the result is kept under; the input if left out", synonyms=("key",)),
    Parameter("ttl_seconds", "How long it is kept", "3600", "integer", synonyms=("ttl",)),
    Parameter("child_step_type", "The type of step that makes the result", "llm_call", "step_type"),
    Parameter("child_target_role", "That step's role"),
    Parameter("child_param_*", "That step's parameters"),
)
async def cache(step: StepRun) -> Outcome:
    """Outputs what this run already worked out for the key, or else runs a step and keeps its output."""
    key = hashlib.sha256((step.text("cache_key") or step.input).encode()).hexdigest()
    entry = step.scope.memory.child("cache").child(key)
    hit = entry.get("until", 0) > time.time() and not step.memory.children
    if not hit:
        child = step.substep("cached", step.text("child_step_type"), step.text("child_target_role"), "child_param_")
        output = await run_substep(step, child, step.input)
        entry.set(output=output, until=time.time() + step.integer("ttl_seconds"))
    return Outcome(entry.get("output"), annotations={"cache.hit": flag(hit)})


@step_type("checkpoint", "flow", Parameter("name", "A label for readers"))
async def checkpoint(step: StepRun) -> str:
    """Passes the input on, once everything that the run has done is committed."""
    await step.journal.commit()
    return step.input
