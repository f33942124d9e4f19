"""Questions that others wrote, answered by queries and compared with PostgreSQL's answer to their SQL."""

import re
from collections import Counter
from datetime import date, datetime, time
from decimal import Decimal

import pytest

from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.queries.naming import shown
from chatrooms.tables.queries.words import in_words
from chatrooms.tables.reads.reader import Reader
from tests.chatrooms.tables.queries.sql_eval_queries import MENDED, QUERIES
from tests.chatrooms.tables.queries.writing import rows_of
from tests.support.cast import Cast
from tests.support.sql_eval import DATABASES, Database


@pytest.fixture(scope="module")
def questions(shared_data):
    found = {}
    for name in DATABASES:
        owner = Cast().owner
        database = Database(shared_data / "sql-eval", name, owner.access)
        found |= {question.number: (owner, database, question) for question in database.questions}
    assert found.keys() == QUERIES.keys()
    return found


def plain(value):
    if isinstance(value, datetime) and value.time() == time():
        return value.date()
    return round(Decimal(value), 8) if isinstance(value, float | Decimal) else value


def agrees(written, rows, answer):
    """The same rows, sorted alike. The sum of nothing is 0 here and NULL in SQL."""
    entries = [*written.get("group_by", ()), *written.get("select", ())]
    sums = [bool(re.fullmatch(r"sum\(.*\)", entry["value"])) for entry in entries]

    def table(found):
        return [
            tuple(0 if cell is None and is_sum else plain(cell) for cell, is_sum in zip(row, sums, strict=True))
            for row in found
        ]

    if answer.rows and len(answer.rows[0]) != len(entries):
        return False
    ours, theirs = table(rows), table(answer.rows)
    if re.search(r"ORDER BY [^()]*$", answer.sql):
        names = [entry["name"] for entry in entries]
        keys = [names.index(term.removeprefix("-")) for term in written["order_by"]]
        if [[row[key] for key in keys] for row in ours] != [[row[key] for key in keys] for row in theirs]:
            return False
    return len(ours) == len(theirs) and Counter(ours) <= Counter(table(answer.unlimited))


@pytest.mark.parametrize("number", QUERIES)
def test_the_query_gives_the_answer(questions, number):
    (owner, database, question), written = questions[number], QUERIES[number]
    rows = rows_of(owner, written, now=database.now)
    assert any(agrees(written, rows, answer) for answer in question.answers), (rows, question.answers)
    assert rows_of(owner, written, now=database.now, careful=True) == rows

    reader = Reader(owner.access)
    stored = compile_query(written, reader).stored
    assert shown(stored, reader.snapshot) == written
    assert compile_query(stored, reader).sql == compile_query(written, reader).sql
    assert not re.search(r"\$|col_|\w\(", " ".join(in_words(stored, reader.snapshot)))


@pytest.mark.parametrize("number", MENDED)
def test_a_question_whose_sql_is_wrong_can_be_answered_rightly(questions, number):
    (owner, database, question), (written, wrong, right) = questions[number], MENDED[number]
    [reference] = question.answers
    sql = reference.sql.replace(wrong, right).replace("CURRENT_DATE", f"DATE '{date.isoformat(database.now)}'")
    assert agrees(written, rows_of(owner, written, now=database.now), database.answer(sql))
