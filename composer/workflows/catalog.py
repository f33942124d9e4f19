"""The workflows that can be run by name: the built-ins, the operator's files, and those saved in a room."""

import logging
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.workflows import INVALID_WORKFLOW_YAML, WORKFLOW_NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from composer.workflows.language.definition import Workflow
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.problems import InvalidWorkflow, quoted
from composer.workflows.language.reference import planner_reference
from composer.workflows.language.validation import step_types_in
from composer.workflows.models import SavedWorkflow

logger = logging.getLogger(__name__)

BUILT_IN_FOLDER = Path(__file__).parent / "builtin"
ORDER_EXAMPLE = Path(__file__).parent / "examples" / "order-from-email.yaml"
BUILT_IN_NAMES = ("direct", "auto", "auto_review")
DEFAULT_WORKFLOW = "auto"


@dataclass(frozen=True)
class Registered:
    name: str
    source: str
    description: str
    step_types: list[str]
    read_yaml: Callable[[], str]

    @classmethod
    def of(cls, name: str, source: str, workflow: Workflow) -> "Registered":
        return cls(name, source, workflow.description, step_types_in(workflow), lambda: workflow.source)

    @classmethod
    def of_saved(cls, saved: SavedWorkflow) -> "Registered":
        return cls(saved.name, "chatroom", saved.description, saved.step_types, lambda: saved.yaml)

    @property
    def yaml(self) -> str:
        return self.read_yaml()


def refusal_of(invalid: InvalidWorkflow) -> Refusal:
    errors = [{"file": problem.file, "line": problem.line, "message": problem.message} for problem in invalid.problems]
    return INVALID_WORKFLOW_YAML(str(invalid), errors=errors)


@cache
def built_in(name: str) -> Registered:
    text = (BUILT_IN_FOLDER / f"{name}.yaml").read_text("utf-8")
    text = text.replace("#include planning\n", (BUILT_IN_FOLDER / "planning.yaml").read_text("utf-8"))
    text = text.replace("      #include language\n", textwrap.indent(planner_reference(), " " * 6))
    return Registered.of(name, "builtin", load_workflow(text))


def operator_files() -> dict[str, Path]:
    if not settings.COMPOSER_WORKFLOWS_DIR:
        return {}
    paths = sorted(Path(settings.COMPOSER_WORKFLOWS_DIR).glob("*.y*ml"))
    return {path.stem.casefold(): path for path in paths if path.stem.casefold() not in BUILT_IN_NAMES}


def from_file(path: Path) -> Registered:
    try:
        return read_file(path, path.stat().st_mtime_ns)
    except InvalidWorkflow as invalid:
        raise refusal_of(invalid.within(path.name)) from None
    except (OSError, UnicodeError):
        raise INVALID_WORKFLOW_YAML(f"{path.name}: the file can't be read as UTF-8 text") from None


@lru_cache(maxsize=1000)
def read_file(path: Path, modified: int) -> Registered:
    return Registered.of(path.stem, "file", load_workflow(path.read_text("utf-8-sig")))


def find_workflow(name: str, access: RoomAccess | None) -> Registered:
    """Names ignore case. Nothing that a member saves can stand in for a built-in or an operator's file."""
    if name.casefold() in BUILT_IN_NAMES:
        return built_in(name.casefold())
    if path := operator_files().get(name.casefold()):
        return from_file(path)
    saved = SavedWorkflow.objects.filter(name__iexact=name.replace("\0", ""))
    if access and (found := saved.filter(chatroom=access.room_id).first()):
        return Registered.of_saved(found)
    raise WORKFLOW_NOT_FOUND(_("The workflow %s was not found.") % quoted(name))


def list_workflows(access: RoomAccess | None) -> list[Registered]:
    """In name order. An invalid file is left out here, and explains itself to whoever runs it."""
    saved = SavedWorkflow.objects.filter(chatroom=access.room_id).defer("yaml") if access else []
    found = {workflow.name.casefold(): Registered.of_saved(workflow) for workflow in saved}
    for name, path in operator_files().items():
        try:
            found[name] = from_file(path)
        except Refusal as refusal:
            logger.warning("Skipped a workflow file: %s", refusal.message)
    found.update({name: built_in(name) for name in BUILT_IN_NAMES})
    return [found[name] for name in sorted(found)]
