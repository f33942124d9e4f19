"""Each question twice, scored alike: through the assistant, and as plain SQL from the same model."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import psycopg
from asgiref.sync import async_to_sync
from django.utils import timezone
from pydantic_ai.messages import ModelMessage, ModelRequest, ToolReturnPart, UserPromptPart
from pydantic_ai.tools import ToolDefinition

from composer.evaluation.cases import BadCases, Conversation, Failed, Setting
from composer.evaluation.pacing import waiting
from composer.evaluation.results import Job, Result
from composer.evaluation.rooms import Room
from composer.evaluation.sql_eval.loading import Database, Question, load_questions, loaded
from composer.evaluation.talking.answers import holds
from composer.evaluation.talking.conversation import evaluate_conversation
from composer.llm.calls.asking import ask_model
from composer.llm.catalog import COMPOSER_JOB, pinned_model
from composer.llm.failures import ModelFailure
from composer.llm.quotas import COMPOSER_CATEGORY, Payer

GROUP = "sql-eval"
SQL_ATTEMPTS = 4

_ASKS_FOR_ORDER = re.compile(r"\b(order(ed)?\b(?! (count|total|value))|sort|arrange)", re.IGNORECASE)
_BRIEF = """\
You answer a person's question about their PostgreSQL database by calling run_sql with one SELECT. The person sees \
its result, and you do not. Give the columns that were asked for, after those that name each row. Sort, limit and \
round as asked. If it reports an error, mend it and call it again.

{ddl}

Today is {today} in UTC."""
_RUN_SQL = ToolDefinition(
    name="run_sql",
    description="Show the user a query's result.",
    parameters_json_schema={"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]},
)


@contextmanager
def sql_jobs(folder: Path, only: Sequence[str] = ()) -> Iterator[list[Job]]:
    questions = load_questions(folder)
    with ExitStack() as stack:
        try:
            databases = {name: stack.enter_context(loaded(folder, name)) for name in {q.database for q in questions}}
        except (OSError, ValueError, psycopg.Error) as error:
            raise BadCases(f"{folder}: {error}") from None
        jobs = [
            Job(Result(id=id_, group=GROUP, kind=kind), partial(evaluate, databases[question.database], question))
            for number, question in enumerate(questions, 1)
            for kind, suffix, evaluate in (
                ("question", "", _through_assistant),
                ("plain SQL question", "-sql", _as_sql),
            )
            if any(fnmatchcase(id_ := f"{question.database}-{number}{suffix}", pattern) for pattern in only or "*")
        ]
        if not jobs:
            raise BadCases(f"No case is called {only[0]}." if only else f"{folder} holds no questions.")
        yield jobs


def _is_ordered(question: Question) -> bool:
    return bool(_ASKS_FOR_ORDER.search(question.question))


def _through_assistant(database: Database, question: Question, result: Result) -> None:
    room = Room(Setting())
    database.fill(room.access())
    answer, *also = database.answers(question)
    case = Conversation(
        id=result.id, kind="question", request=question.request, answer=answer, also=also, ordered=_is_ordered(question)
    )
    evaluate_conversation(room, case, result)


def _as_sql(database: Database, question: Question, result: Result) -> None:
    """Like the assistant, it is told of errors and never of rows."""
    room, started = Room(Setting()), time.monotonic()
    brief = _BRIEF.format(ddl=database.ddl(), today=timezone.now().date())
    ask = partial(async_to_sync(ask_model), pinned_model(COMPOSER_JOB), tools=[_RUN_SQL])
    payer = Payer.of(room.access())
    messages: list[ModelMessage] = [ModelRequest([UserPromptPart(question.request)], instructions=brief)]
    for _attempt in range(SQL_ATTEMPTS):
        try:
            with waiting():
                reply = ask(messages, payer=payer, category=COMPOSER_CATEGORY)
        except ModelFailure as failure:
            raise Failed(f"the model failed: {failure}") from None
        result.measure(room.id, started)
        calls = reply.tool_calls
        if not calls:
            messages += [reply, ModelRequest([UserPromptPart("Use your best judgement.")], instructions=brief)]
            continue
        result.made = str(calls[-1].args_as_dict().get("sql"))
        try:
            rows = database.run(result.made)
        except psycopg.Error as error:
            returns = [ToolReturnPart(call.tool_name, str(error), call.tool_call_id) for call in calls]
            messages += [reply, ModelRequest(returns, instructions=brief)]
            continue
        result.reached_card, expected = True, database.answers(question)
        if not any(holds(each, rows, {}, ordered=_is_ordered(question)) for each in expected):
            raise Failed(f"the answer is {rows}, and should be {expected[0]}")
        return
    raise Failed(f"no query ran in {SQL_ATTEMPTS} attempts")
