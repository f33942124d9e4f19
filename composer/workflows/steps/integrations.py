"""Steps that reach outside the run: the room's commands, and the API tools that it has opened to workflows."""

import re
import uuid
from collections.abc import Iterator
from json.encoder import encode_basestring_ascii
from typing import Any
from urllib.parse import quote, quote_plus

from chatrooms.core import json
from chatrooms.core.auth.encryption import unseal
from chatrooms.core.errors import Refusal
from chatrooms.core.storage.database import in_database
from chatrooms.core.wording import lasting as _
from chatrooms.jobs.http.client import OutboundError
from commands.automation.webhooks.connectors import Connector, call_connector, find_connector
from composer.workflows.engine.step_run import StepRun
from composer.workflows.engine.tools import call_tool
from composer.workflows.failures import StepFailed
from composer.workflows.language.definition import Step
from composer.workflows.language.problems import quoted
from composer.workflows.language.registry import Outcome, Parameter, step_type
from composer.workflows.language.values import is_true, write_json

SECRET_PLACEHOLDER = re.compile(r"\[\[secure(_json)?:([^\]]{1,200})\]\]")


def check_command(step: Step) -> Iterator[str]:
    if not step.parameters.get("command"):
        yield _("a command step needs the parameter 'command'")


async def run_as_tool(step: StepRun, name: str, arguments: str) -> Outcome:
    return await call_tool(step, step.memory, f"{step.name}:{uuid.uuid4().hex[:8]}", name.strip(), arguments)


@step_type(
    "command",
    "integration",
    Parameter("command", "The command's name, id or tool name", required=True),
    Parameter("inputs", "A map of its inputs; the step's input, as a JSON object, if left out", type="json"),
    check=check_command,
)
async def command(step: StepRun) -> Outcome:
    """Runs one of the room's agent-enabled commands as the run's starter, exactly once, and outputs its output
    as JSON. If a table's approval rule holds it back, it waits for the decision, unless it has a `pending_approval`
    branch. A rejection fails it, unless it has a `rejected` branch."""
    return await run_as_tool(step, step.required("command"), step.text("inputs") if step.has("inputs") else step.input)


@step_type(
    "tool_call",
    "integration",
    Parameter("tool", "The command's tool name, name or id", required=True),
    for_planner=False,
)
async def tool_call(step: StepRun) -> Outcome:
    """As `command`, with the input as the JSON arguments."""
    return await run_as_tool(step, step.required("tool"), step.input)


CONNECTOR_PARAMETERS = (
    Parameter("connector", "The name of an API tool that is open to workflows", required=True),
    Parameter("payload_template", "What to send; the input if left out"),
    Parameter("method", "The HTTP method that the API tool must have"),
    Parameter("operation", "A label for the call"),
    Parameter("retry", "Further tries after a failure", "0", "integer", bounds=(0, 5)),
    Parameter("timeout_ms", "How long one try may take", "30000", "integer", bounds=(100, 300_000)),
    Parameter("on_missing", "`skip` passes the input on when there is no such connector", "fail"),
    Parameter("optional", "The same as `on_missing: skip`", "false", "boolean"),
    Parameter("on_error", "`continue` passes the input on when the call fails", "fail"),
    Parameter("pass_through_input", "Output the input in place of the response", "false", "boolean"),
)


@step_type(
    "connector_call",
    "integration",
    *CONNECTOR_PARAMETERS,
    aliases=("bridge_call", "cli_call", "mcp_call"),
    presets={f"http_{method.lower()}": {"method": method} for method in ("GET", "POST", "PUT", "DELETE")},
)
async def connector_call(step: StepRun) -> Outcome:
    """Sends the input to one of the room's API tools, and outputs the response. A workflow can't name a URL."""
    return await use_connector(step, payload_of(step))


@step_type(
    "secure_connector_call", "integration", *CONNECTOR_PARAMETERS, aliases=("secure_connector",), for_planner=False
)
async def secure_connector_call(step: StepRun) -> Outcome:
    """As `connector_call`, with `[[secure:VARIABLE]]` in the payload replaced by what `secure_input` captured.
    `[[secure_json:VARIABLE]]` escapes it for a JSON string."""

    def fill(placeholder: re.Match[str]) -> str:
        kept = step.execution.secrets.children.get(placeholder[2].strip())
        if kept is None:
            raise StepFailed(_("No secure_input step has captured {name}").format(name=quoted(placeholder[2])))
        secret = unseal(kept.get("sealed"))
        return write_json(secret)[1:-1] if placeholder[1] else secret

    return await use_connector(step, SECRET_PLACEHOLDER.sub(fill, payload_of(step)))


def payload_of(step: StepRun) -> str:
    return step.text("payload_template") if step.has("payload_template") else step.input


def look_up(step: StepRun, name: str) -> Connector | None:
    return find_connector(step.execution.access(), name) if step.execution.run.chatroom_id else None


async def use_connector(step: StepRun, payload: str) -> Outcome:
    name = step.required("connector").strip()
    role = step.scope.role(step.definition.role)
    if role.connectors and name.casefold() not in map(str.casefold, role.connectors):
        raise StepFailed(
            _("The connector {name} is not allowed for the role {role}").format(name=quoted(name), role=quoted(role.id))
        )
    connector = await in_database(look_up, step, name)
    if connector is None:
        if step.text("on_missing").strip().lower() == "skip" or is_true(step.text("optional")):
            return Outcome(step.input, annotations={"connector.skipped": "true"})
        raise StepFailed(
            _(
                "connector {name} not found: it is not available here. "
                "A connector is an API tool that a manager of the run's room has opened to workflows"
            ).format(name=quoted(name))
        )
    if step.text("method").strip().upper() not in ("", connector.method):
        raise StepFailed(
            _("The connector {name} sends {method}, not {wanted}").format(
                name=quoted(name), method=connector.method, wanted=step.text("method")
            )
        )
    try:
        response = await send(step, connector, payload)
    except StepFailed as failure:
        if step.text("on_error").strip().lower() != "continue":
            raise
        return Outcome(step.input, annotations={"connector.error": failure.message})
    output = step.input if is_true(step.text("pass_through_input")) else without_secrets(step, response)
    return Outcome(output, annotations={"connector.name": name, "connector.operation": step.text("operation")})


async def send(step: StepRun, connector: Connector, payload: str) -> str:
    """A crash may repeat a request, but always under one delivery id."""
    if "delivery_id" not in step.memory.values:
        step.memory.set(delivery_id=str(uuid.uuid4()))
    await step.journal.commit()
    writes = connector.method != "GET"
    for _try in range(1 + step.integer("retry")):
        try:
            fetched = await call_connector(
                connector,
                as_body(payload),
                delivery_id=step.memory.get("delivery_id"),
                timeout=step.integer("timeout_ms") / 1000,
            )
        except OutboundError as error:
            step.count_write(writes)  # It may have arrived.
            cause = str(error)
            continue
        step.count_write(writes and not 400 <= fetched.status < 500)
        if 200 <= fetched.status < 300:
            return fetched.body.decode(errors="replace")
        cause = f"HTTP {fetched.status}"
    raise StepFailed(_("The connector {name} failed: {cause}").format(name=quoted(connector.name), cause=cause))


def as_body(payload: str) -> Any:
    try:
        value = json.loads(payload)
    except Refusal:
        return payload
    return value if isinstance(value, dict | list) else payload


def without_secrets(step: StepRun, response: str) -> str:
    """A service may echo what it was sent."""
    for kept in step.execution.secrets.children.values():
        secret = unseal(kept.get("sealed"))
        for spelling in (
            secret,
            write_json(secret)[1:-1],
            encode_basestring_ascii(secret)[1:-1],
            quote_plus(secret),
            quote(secret),
        ):
            response = response.replace(spelling, "<REDACTED>")
    return response
