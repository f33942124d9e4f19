"""What is wrong with a workflow file, and where."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from chatrooms.core.wording import lasting as _
from composer.workflows import limits


@dataclass(frozen=True)
class Problem:
    line: int
    message: str
    file: str = ""

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.file else f"line {self.line}"
        return f"{place}: {self.message}"


class InvalidWorkflow(Exception):
    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = sorted(problems[: limits.REPORTED_PROBLEMS], key=lambda problem: problem.line)
        super().__init__("\n".join(map(str, self.problems)))

    def within(self, file: str) -> "InvalidWorkflow":
        return InvalidWorkflow([Problem(problem.line, problem.message, file) for problem in self.problems])


class Problems(list[Problem]):
    def add(self, line: int, message: str) -> None:
        self.append(Problem(line, message))
        if len(self) >= limits.REPORTED_PROBLEMS:
            self.raise_any()

    def raise_any(self) -> None:
        if self:
            raise InvalidWorkflow(self)


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 80 else f"'{text[:80]}…'"


def suggestion(word: str, known: Iterable[str]) -> str:
    matches = get_close_matches(word[:80], list(known)[:500], n=1)
    return _(" (did you mean '{name}'?)").format(name=matches[0]) if matches else ""


def unknown(what: str, word: str, known: Collection[str]) -> str:
    hint = suggestion(word, known) or (
        _("; use one of {names}").format(names=", ".join(list(known)[:20])) if known else ""
    )
    return _("unknown {what} {word}{hint}").format(what=what, word=quoted(word), hint=hint)


def about_step(step_id: str, message: str) -> str:
    return _("step {id}: {message}").format(id=quoted(step_id), message=message)
