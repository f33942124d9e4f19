"""The YAML format of cases, which docs/reference/evaluation-cases.md describes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Discriminator, Field, StrictBool, Tag, ValidationError, model_validator

from chatrooms.core.schemas import Shape
from chatrooms.tables.charts.schemas import Chart

PACKAGED_CASES = Path(__file__).parent / "cases"
BEST_JUDGEMENT = "Use your best judgement."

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


class Changes(Shape):
    inserts: dict[str, list[Row]] = {}
    updates: dict[str, dict[str | int, Row]] = {}
    deletes: dict[str, list[str | int]] = {}

    @property
    def changed_tables(self) -> set[str]:
        return {*self.inserts, *self.updates, *self.deletes}


class Trial(Changes):
    given: Row = {}
    before: list[Row] = []
    by: str = "$me"
    refused: bool | Literal["maybe"] = False
    rows: list[Row] | None = None
    returns: Row = {}
    ordered: bool = False

    input: str | None = None
    answers: list[StrictBool | str] = []
    equals: str | None = None
    contains: list[str] = []
    lacks: list[str] = []

    @property
    def expects_something(self) -> bool:
        return bool(self.changed_tables or self.rows or self.returns or self.equals or self.contains)


class Trials(Shape):
    inputs: dict[str, Input] = {}
    trials: list[Trial] = []

    @model_validator(mode="after")
    def _gives_its_inputs(self) -> Self:
        for trial in self.trials:
            if unknown := set(trial.given).union(*trial.before) - set(self.inputs):
                raise ValueError(f"a trial gives {sorted(unknown)}, which are not among its inputs")
        return self


class Case(Trials):
    id: str
    kind: Literal["command", "workflow"] = "command"
    request: str
    follow_up: str = BEST_JUDGEMENT
    must_ask: bool = False
    declined: bool = False
    edits: str | None = None

    @model_validator(mode="after")
    def _can_be_failed(self) -> Self:
        if not self.declined and not any(trial.expects_something for trial in self.trials):
            raise ValueError(f"{self.id} needs a trial that expects a change or an output")
        if self.kind == "workflow" and not self.trials:
            raise ValueError(f"{self.id} needs a trial")
        for position, trial in enumerate(self.trials):
            if self.kind == "workflow" and (trial.input is None) != (position == 0):
                raise ValueError(f"{self.id} needs an input in every trial but the first")
        return self


class ColumnLike(Shape):
    types: list[str] = []
    words: list[str] = []


class Check(Trials):
    """One use of what was built."""

    keep: bool = False
    by: str = "$me"
    table: str | None = None
    columns: list[ColumnLike] = []
    insert: Row | None = None
    update: dict[str | int, Row] = Field({}, max_length=1)
    delete: str | int | None = None
    outcome: Literal["done", "refused", "waits"] = "done"
    notifies: str | None = None
    rows: list[Any] | None = None
    lacks: list[Any] = []
    view: Any = None
    chart: Chart | None = None
    on_dashboard: bool = False
    schedule: StrictBool | str = False
    workflow: bool = False

    @model_validator(mode="after")
    def _can_be_failed(self) -> Self:
        edits = self.model_fields_set & {"insert", "update", "delete"}
        others = self.model_fields_set & {"trials", "columns", "rows", "lacks", "view", "schedule", "workflow"}
        if not edits | others:
            raise ValueError("a check must try or expect something")
        if len(edits) > 1 or (edits and not self.table) or (self.notifies and not edits):
            raise ValueError("an edit is one of insert, update and delete, with its table; notifies needs one")
        return self


class Step(Changes):
    """A request to the assistant, and what should come of it. Without one, the card that waits is approved."""

    request: str | None = None
    follow_up: str = BEST_JUDGEMENT
    must_ask: bool = False
    declined: bool = False
    picks: list[str] = []

    answer: Any = None
    also: list[Any] = []
    ordered: bool = False
    chart: Chart | None = None
    no_match: bool = False

    card: Literal["approve", "leave", "reject"] = "approve"
    uses: str | None = None
    refused: bool = False
    restored: bool = False
    checks: list[Check] = []

    @property
    def is_question(self) -> bool:
        return self.answer is not None or self.no_match

    @property
    def effects(self) -> bool:
        return bool(self.changed_tables or self.restored or self.checks)

    @model_validator(mode="after")
    def _expects_one_thing(self) -> Self:
        if sum([self.is_question, self.effects, self.declined, self.refused, self.card != "approve"]) > 1:
            raise ValueError(
                "a step expects one of an answer, changes, declined, refused or a card that is not approved"
            )
        if self.request is None and (self.is_question or self.declined):
            raise ValueError("this step needs a request")
        return self


class Conversation(Step):
    id: str
    kind: Literal["question", "do", "build"]
    by: str = "$me"
    request: str
    then: list[Step] = []

    @property
    def steps(self) -> list[Step]:
        return [self, *self.then]

    @model_validator(mode="after")
    def _can_be_failed(self) -> Self:
        if not any(step.is_question or step.effects or step.declined or step.refused for step in self.steps):
            raise ValueError(f"{self.id} needs a step that expects something")
        return self


def _family(case: Any) -> str:
    return "assistant" if isinstance(case, dict) and case.get("kind") in ("question", "do", "build") else "composer"


class Setting(Shape):
    people: list[str] = []
    tables: list[Row] = []
    records: dict[str, list[Row]] = {}
    filler_tables: int = 0
    commands: list[Row] = []
    plan: Row | None = None


class CaseFile(Setting):
    cases: list[
        Annotated[Annotated[Case, Tag("composer")] | Annotated[Conversation, Tag("assistant")], Discriminator(_family)]
    ]


@dataclass(frozen=True)
class Task:
    group: str
    """The name of its file's folder, by which results are summed."""
    setting: Setting
    case: Case | Conversation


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
