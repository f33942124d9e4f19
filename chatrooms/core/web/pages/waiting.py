"""What waits for a person besides approvals. Higher layers add their own, and the inbox lists them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from chatrooms.core.models import User


@dataclass(frozen=True)
class Question:
    title: str
    room_name: str
    since: datetime
    url: str
    deadline: datetime | None = None


@dataclass(frozen=True)
class Source:
    questions: Callable[[User], Sequence[Question]]
    may_have_any_sql: str
    """A cheap condition on `%(user)s`, which every page checks before it builds the real queries."""


SOURCES: list[Source] = []


def questions_for(user: User) -> list[Question]:
    return [question for source in SOURCES for question in source.questions(user)]
