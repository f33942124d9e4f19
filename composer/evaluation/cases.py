"""The YAML format of cases, which docs/evaluation.md describes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import StrictBool, ValidationError, model_validator

from chatrooms.core.schemas import Shape

PACKAGED_CASES = Path(__file__).parent / "cases"

Row = dict[str, Any]


class BadCases(Exception):
    """A fault of the case files, and not of the model."""


class Failed(Exception):
    """The model's work is wrong, for the reason given."""


class Input(Shape):
    record: str | None = None
    fields: dict[str, "Input"] = {}
    words: list[str] = []
    optional: bool = False


class Trial(Shape):
    given: Row = {}
    before: list[Row] = []
    by: Literal["$me", "$colleague"] = "$me"
    refused: bool | Literal["maybe"] = False
    inserts: dict[str, list[Row]] = {}
    updates: dict[str, dict[str | int, Row]] = {}
    deletes: dict[str, list[str | int]] = {}
    rows: list[Row] | None = None
    returns: Row = {}
    ordered: bool = False

    input: str | None = None
    answers: list[StrictBool | str] = []
    equals: str | None = None
    contains: list[str] = []
    lacks: list[str] = []

    @property
    def changed_tables(self) -> set[str]:
        return {*self.inserts, *self.updates, *self.deletes}

    @property
    def expects_something(self) -> bool:
        return bool(self.changed_tables or self.rows or self.returns or self.equals or self.contains)


class Case(Shape):
    id: str
    kind: Literal["command", "workflow"] = "command"
    request: str
    follow_up: str = "Use your best judgement."
    must_ask: bool = False
    declined: bool = False
    edits: str | None = None
    inputs: dict[str, Input] = {}
    trials: list[Trial] = []

    @model_validator(mode="after")
    def _can_be_failed(self) -> Self:
        if not self.declined and not any(trial.expects_something for trial in self.trials):
            raise ValueError(f"{self.id} needs a trial that expects a change or an output")
        if self.kind == "workflow" and not self.trials:
            raise ValueError(f"{self.id} needs a trial")
        for position, trial in enumerate(self.trials):
            if unknown := set(trial.given).union(*trial.before) - set(self.inputs):
                raise ValueError(f"{self.id} gives {sorted(unknown)}, which are not among its inputs")
            if self.kind == "workflow" and (trial.input is None) != (position == 0):
                raise ValueError(f"{self.id} needs an input in every trial but the first")
        return self


class Setting(Shape):
    tables: list[Row] = []
    records: dict[str, list[Row]] = {}
    filler_tables: int = 0
    commands: list[Row] = []


class CaseFile(Setting):
    cases: list[Case]


@dataclass(frozen=True)
class Task:
    group: str
    """The name of its file's folder, by which results are summed."""
    setting: Setting
    case: Case


def load_tasks(folder: Path, only: Sequence[str] = ()) -> list[Task]:
    """`only` holds ids, which may have wildcards."""
    tasks = []
    for path in sorted(folder.resolve().rglob("*.yaml")):
        try:
            file = CaseFile.model_validate(yaml.safe_load(path.read_text("utf-8")))
        except (OSError, UnicodeError, yaml.YAMLError, ValidationError) as error:
            raise BadCases(f"{path}: {error}") from None
        tasks += [Task(path.parent.name, file, case) for case in file.cases]
    if not tasks:
        raise BadCases(f"{folder} holds no cases.")
    ids = Counter(task.case.id for task in tasks)
    if repeated := [id_ for id_, count in ids.items() if count > 1]:
        raise BadCases(f"More than one case is called {repeated[0]}.")
    for pattern in only:
        if not any(fnmatchcase(id_, pattern) for id_ in ids):
            raise BadCases(f"No case is called {pattern}.")
    return [task for task in tasks if any(fnmatchcase(task.case.id, pattern) for pattern in only or "*")]
