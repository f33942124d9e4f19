"""Steps that wait for a person, a signal or the clock. While they wait, the run holds nothing."""

import time

from django.utils.translation import gettext, gettext_noop

from chatrooms.core.wording import Wording
from chatrooms.core.wording import lasting as _
from composer.workflows.engine.step_run import StepRun
from composer.workflows.engine.waits import Answer, ask_person, sleep_until, wait_for
from composer.workflows.failures import StepFailed
from composer.workflows.language.registry import Outcome, Parameter, step_type
from composer.workflows.storage import frames

_NO_INPUT = Wording(gettext_noop("Human input was not given"))
_REJECTED = Wording("Human approval rejected").for_people(
    lambda: gettext("It was rejected, so the run went no further.")
)
_TIMED_OUT = Wording("{type} timed out after {seconds}s").for_people(lambda **_all: gettext("Nobody answered in time."))

YEAR_SECONDS = 366 * 24 * 3600
SECURE_OUTPUT = "[secure input captured]"
SIGNAL = "wait_signal"
COMMENT = "approval.comment"
ANSWERED_BY = "approval.answered_by"

PROMPT = Parameter("prompt", "What the person is asked", synonyms=("message",))
ON_TIMEOUT = Parameter("on_timeout", "`fail`, or `skip` to go on without an answer", "fail")
VARIABLE = Parameter("variable", "The variable that gets the answer", "user_input")
TIME_LIMIT = Parameter(
    "timeout",
    "Seconds to wait; 0 for no limit",
    "0",
    "integer",
    synonyms=("timeout_seconds",),
    bounds=(0, YEAR_SECONDS),
)


def fails_on(step: StepRun, parameter: str) -> bool:
    return step.text(parameter).strip().lower() in ("", "fail")


def answer_of(step: StepRun, variable: str = "") -> Answer:
    seconds = step.integer("timeout")
    answer = ask_person(step, step.definition.type, step.text("prompt"), step.input, seconds, variable=variable)
    if answer.timed_out and fails_on(step, "on_timeout"):
        raise StepFailed(_TIMED_OUT(type=step.definition.type, seconds=seconds or answer.waited_seconds))
    return answer


def typed_text(step: StepRun, variable: str) -> str | None:
    answer = answer_of(step, variable)
    text = answer.user_input or answer.edited_content
    if not text and not answer.approved and fails_on(step, "on_timeout"):
        raise StepFailed(_NO_INPUT())
    if not answer.timed_out and step.definition.type == "human_input":
        step.memory.set(answer=text)
    return text or None


@step_type("human_input", "people", PROMPT, VARIABLE, TIME_LIMIT, ON_TIMEOUT)
async def human_input(step: StepRun) -> Outcome:
    """Asks a person for text, and outputs it. Without any, the input is passed on. If a later step cannot use
    the answer as a number or as a command's input, the question is asked again."""
    variable = step.text("variable").strip()
    text = typed_text(step, variable)
    if text is None and "objection" in step.memory.values:
        step.scope.remember(variable, "")  # The answer that was taken back.
    return Outcome(step.input) if text is None else Outcome(text, assigned=variable or None)


@step_type("secure_input", "people", PROMPT, VARIABLE, TIME_LIMIT, ON_TIMEOUT, aliases=("secret_input",))
async def secure_input(step: StepRun) -> str:
    """Asks a person for a secret, which only `secure_connector_call` can use. Outputs `[secure input captured]`."""
    variable = step.text("variable").strip()
    sealed = typed_text(step, variable)
    if sealed is None:
        return step.input
    step.execution.secrets.child(variable).set(sealed=sealed)
    return SECURE_OUTPUT


@step_type(
    "human_approval",
    "people",
    PROMPT,
    TIME_LIMIT,
    Parameter("on_reject", "`fail`, or `skip` to take the `false` branch", "fail"),
    Parameter("on_timeout", "`fail`, or `skip` to treat silence as a rejection", "fail"),
    Parameter("user_input", "What text sent with an approval does", "replace", choices=("replace", "ignore")),
)
async def human_approval(step: StepRun) -> Outcome:
    """Shows the input to a person. Approved, it takes the `true` branch with their edit, if any. Rejected, it
    fails, or takes the `false` branch with the input and their feedback."""
    answer = answer_of(step)
    feedback = answer.feedback or answer.user_input
    noted = {key: text for key, text in ((COMMENT, feedback), (ANSWERED_BY, answer.in_place_by)) if text}
    if answer.approved:
        comment = answer.user_input if step.choice("user_input") == "replace" else ""
        content = answer.edited_content or comment or step.input
        if answer.by_starter:
            step.execution.note_approval(content)
        return Outcome(content, "true", annotations=noted)
    if fails_on(step, "on_reject"):
        raise StepFailed(_REJECTED(), annotations=noted)
    content = answer.edited_content or step.input
    output = f"[Previous content]\n{content}\n\n[User feedback]\n{feedback}" if feedback else content
    return Outcome(output, "false", annotations=noted)


@step_type(
    SIGNAL,
    "people",
    Parameter("signal_name", "The signal to wait for", "default", synonyms=("signal",)),
    Parameter("prompt", "What the run is waiting for, in words"),
    Parameter("timeout_ms", "Milliseconds to wait; 0 for no limit", "0", "integer", bounds=(0, 3_600_000)),
    Parameter("timeout", "The same in seconds", "0", "integer", synonyms=("timeout_seconds",), bounds=(0, 3600)),
    aliases=("wait",),
)
async def wait_signal(step: StepRun) -> str:
    """Waits for a signal, and outputs its payload. Without one, the input is passed on."""
    name = step.text("signal_name").strip() or "default"
    milliseconds = step.integer("timeout_ms") or step.integer("timeout") * 1000
    announcement = frames.custom(
        frames.WAITING_SIGNAL,
        {
            "runId": step.execution.run_id,
            "stepId": step.name,
            "signalName": name,
            "prompt": step.text("prompt"),
            "timeoutMs": milliseconds,
        },
    )
    answer = wait_for(step, SIGNAL, announcement, milliseconds / 1000, signal_name=name)
    if answer.timed_out:
        raise StepFailed(
            _("signal '{name}' timed out after {milliseconds}ms").format(name=name, milliseconds=milliseconds)
        )
    return answer.user_input or step.input


@step_type(
    "delay",
    "flow",
    Parameter("duration_ms", "Milliseconds to wait", "1000", "integer", synonyms=("duration",), bounds=(0, 300_000)),
    aliases=("sleep",),
)
async def delay(step: StepRun) -> str:
    """Passes the input on after a pause."""
    if "until" not in step.memory.values:
        step.memory.set(until=time.time() + step.integer("duration_ms") / 1000)
    await sleep_until(step, step.memory.get("until"))
    return step.input
