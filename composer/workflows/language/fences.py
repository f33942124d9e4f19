"""Workflows travel between a model and a person inside Markdown code fences."""

import re
import textwrap

OPENING = re.compile(r"([^`]*)(`{3,})ya?ml\s*", re.IGNORECASE)


def last_yaml_fence(text: str) -> str | None:
    """A fence indented deeper than its opening belongs to the YAML, such as an example inside a prompt."""
    found: list[str] | None = None
    closing = None
    for line in text.split("\n"):
        if closing is None:
            if opening := OPENING.fullmatch(line):
                indent = len(line) - len(line.lstrip())
                closing, found = re.compile(rf"\s{{0,{indent}}}{opening[2]}.*"), []
        elif closing.fullmatch(line):
            closing = None
        elif found is not None:
            found.append(line)
    return None if found is None else textwrap.dedent("\n".join(found))


def yaml_in(text: str) -> str:
    """The last `yaml` fence, or the whole text when it is bare YAML."""
    bare = re.search(r"^steps:", text, re.MULTILINE) and not re.search(r"^```", text, re.MULTILINE)
    found = None if bare else last_yaml_fence(text)
    return (text if found is None else found).strip("\r\n") + "\n"


def unfenced(text: str) -> str:
    """Remove a code fence around YAML. YAML never starts with a backtick, so any other text is returned unchanged."""
    return yaml_in(text) if re.match(r"\s*```", text) else text


def fenced(yaml_text: str) -> str:
    return f"```yaml\n{yaml_text.rstrip()}\n```"
