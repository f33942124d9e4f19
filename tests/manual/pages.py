"""The manual's pages, as its tests read them."""

import os
import re
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

from tests.support.program import PROJECT

README = PROJECT / "README.md"
DOCS = PROJECT / "docs"
PAGES = [README, *sorted(DOCS.rglob("*.md"))]

needs_a_shell = pytest.mark.skipif(not all(map(shutil.which, ("bash", "curl", "jq"))), reason="needs bash, curl and jq")


def without_blocks(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def prose(page: Path) -> str:
    return re.sub(r"`[^`\n]*`", "", without_blocks(page))


def blocks(page: str | Path, language: str) -> list[str]:
    found = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    return [textwrap.dedent(block) for block in found]


def program_calls(page: str | Path) -> list[list[str]]:
    """The arguments of each example that calls the program."""
    scripts = "".join(blocks(page, "sh")).replace("\\\n", "")
    calls = re.findall(r"(?:command-composer|manage\.py|run --rm prepare) (.*)", scripts)
    return [shlex.split(call, comments=True) for call in calls]


def paste(*scripts: str, folder: Path | None = None, **variables: object) -> list[str]:
    """The lines that bash prints. With no terminal, a program that asks for a password reads it from its input."""
    shell = ["bash", "-e", "-o", "pipefail", "-c", "".join(scripts)]
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "HOME")}
    environment = kept | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(shell, env=environment, cwd=folder, capture_output=True, text=True, start_new_session=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()
