"""Steps that ask a role's model."""

import re
from dataclasses import replace
from decimal import Decimal

from composer.workflows.engine.flow import run_substep
from composer.workflows.engine.step_run import StepRun
from composer.workflows.language.registry import Outcome, Parameter, step_type
from composer.workflows.language.values import flag, with_prefix

CRITERIA = Parameter("criteria", "What to judge by", "quality")
TIME_LIMIT = Parameter(
    "llm_timeout_ms",
    "How long one answer may take",
    "1800000",
    "integer",
    synonyms=("timeout_ms",),
    bounds=(100, 1_800_000),
)


async def ask(step: StepRun, prompt: str, *, streams: bool) -> str:
    from composer.workflows.engine.roles.conversation import Conversation  # The model libraries are slow to import.

    return await Conversation(step, prompt, step.integer(TIME_LIMIT.name), streams=streams).answer()


@step_type(
    "llm_call",
    "model",
    Parameter("prompt_prefix", "Instructions to put before the input"),
    Parameter("stream", "Whether the answer is also sent as an assistant message", "true", choices=("true", "false")),
    TIME_LIMIT,
    asks_model=True,
)
async def llm_call(step: StepRun) -> str:
    """Sends the input to the step's role and outputs the answer."""
    prompt = with_prefix(step.text("prompt_prefix"), step.input)
    return await ask(step, prompt, streams=step.choice("stream") == "true")


@step_type(
    "evaluate",
    "model",
    CRITERIA,
    Parameter("scale", "The range of scores", "1-5"),
    Parameter("threshold", "The lowest passing score", "3", "number"),
    Parameter("on_below", "The branch key for a lower score"),
    TIME_LIMIT,
    aliases=("judge",),
    asks_model=True,
)
async def evaluate(step: StepRun) -> Outcome:
    """Has the role score the input, and passes the input on. Annotates `evaluate.score` and `evaluate.passed`."""
    threshold = step.number("threshold")
    request = (
        f"Score the content below on a scale of {step.text('scale')}, judging by: {step.text('criteria')}.\n"
        "Answer with the number alone."
    )
    verdict = await ask(step, with_prefix(request, step.input), streams=False)
    first_number = re.search(r"-?[0-9]+(?:\.[0-9]+)?", verdict)
    score = Decimal(first_number[0] if first_number else 0)
    passed = score >= threshold
    return Outcome(
        step.input,
        branch_key=None if passed else step.text("on_below") or None,
        annotations={"evaluate.score": str(score), "evaluate.passed": flag(passed)},
    )


@step_type(
    "reflect",
    "model",
    CRITERIA,
    Parameter("max_rounds", "The most critiques", "3", "integer", bounds=(1, 10)),
    asks_model=True,
)
async def reflect(step: StepRun) -> str:
    """Has the role critique and rewrite the input until a critique says PASS, and outputs the last draft."""
    draft, rounds = step.input, step.integer("max_rounds")
    review = (
        f"Review the content below, judging by: {step.text('criteria')}.\n"
        "If it is good enough, answer PASS. Otherwise say what to improve."
    )
    for number in range(rounds):
        critic = replace(step.substep(f"critique_{number}", "llm_call"), parameters={"stream": "false"})
        critique = await run_substep(step, critic, with_prefix(review, draft))
        if re.search(r"(?<![a-z])pass(?:e[sd])?(?![a-z])", critique, re.IGNORECASE) or number == rounds - 1:
            break
        rewrite = (
            f"Rewrite the content to meet the critique. Answer with the new content alone.\n\nCritique:\n{critique}"
        )
        draft = await run_substep(
            step, step.substep(f"improve_{number}", "llm_call"), f"{rewrite}\n\nContent:\n{draft}"
        )
    return draft
