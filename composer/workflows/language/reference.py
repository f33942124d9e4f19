"""The language's manual and the planner's prompt, both written from the registry."""

from pathlib import Path

from composer.workflows import limits
from composer.workflows.language.functions import FUNCTIONS
from composer.workflows.language.registry import STEP_TYPES, Parameter, StepType

FOLDER = Path(__file__).parent


def planner_reference() -> str:
    steps = [
        f"- {declared.name}: {declared.description} {'; '.join(map(brief_parameter, declared.parameters.values()))}"
        for declared in STEP_TYPES.values()
        if declared.for_planner
    ]
    functions = ", ".join(function.signature for function in FUNCTIONS.values())
    return "\n".join(
        [
            (FOLDER / "basics.md").read_text("utf-8"),
            f"Functions: {functions}.\n",
            "## Step types, with their parameters and defaults\n",
            *(line.rstrip() for line in steps),
            "\nUse `command` and `connector_call` only with names that you were given. Put a `human_approval`",
            "step before a command whose inputs a model wrote, and give that role `max_tool_rounds: 0`.\n",
        ]
    )


def brief_parameter(parameter: Parameter) -> str:
    if parameter.choices:
        return f"{parameter.name}={'|'.join(parameter.choices)}"
    return f"{parameter.name}={escaped(parameter.default)}" if parameter.default else parameter.name


def escaped(text: str) -> str:
    return text.replace("\n", "\\n")


def code_list(names: tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def parameter_row(parameter: Parameter) -> str:
    notes = [parameter.description]
    if parameter.choices:
        notes.append(f"One of {code_list(parameter.choices)}")
    if parameter.bounds[1] != Parameter.bounds[1]:
        notes.append("From {:,} to {:,}".format(*parameter.bounds))
    default = "required" if parameter.required else parameter.default and f"`{escaped(parameter.default)}`"
    return f"| {code_list((parameter.name, *parameter.synonyms))} | {default} | {'. '.join(notes)}. |"


def step_section(declared: StepType) -> str:
    lines = [f"### {declared.name}\n", declared.description]
    if declared.aliases:
        lines.append(f"Also written {code_list(declared.aliases)}.")
    twin = next(other for other in STEP_TYPES.values() if other.parameters == declared.parameters)
    if declared.parameters and twin is not declared:
        lines.append(f"It has the parameters of [`{twin.name}`](#{twin.name}).")
    elif declared.parameters:
        lines += ["\n| parameter | default | meaning |", "| --- | --- | --- |"]
        lines += map(parameter_row, declared.parameters.values())
    return "\n".join(lines)


def manual() -> str:
    return (
        (FOLDER / "manual.md")
        .read_text("utf-8")
        .format(
            basics=(FOLDER / "basics.md").read_text("utf-8").strip(),
            functions="\n".join(
                f"| `{function.signature}` | {function.description}. |" for function in FUNCTIONS.values()
            ),
            steps="\n\n".join(step_section(declared) for _, declared in sorted(STEP_TYPES.items())),
            limits=limits,
        )
    )
