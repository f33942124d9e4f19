"""Queries sent to their route."""

from contextlib import contextmanager

import pytest

from chatrooms.tables.results import running
from tests.support.tables import ok


def named(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def totals(table, where=None, **values):
    """One row for the whole table."""
    return {"from": table, **({"where": where} if where else {}), "group_by": [], "select": named(**values)}


def send(person, query, cast=None, **body):
    return person.post(f"{(cast or person.cast).url}/query", {"query": query, **body})


def rows(person, query, **body):
    return ok(send(person, query, **body))["rows"]


def all_pages(person, query, **body):
    pages = [ok(send(person, query, **body))]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(ok(send(person, query, **body, cursor=cursor)))
    return pages


@contextmanager
def computations(before=lambda: None):
    """A list that gains an item whenever this process sends a query to PostgreSQL. `before` is called first."""
    made, fetch_page = [], running.fetch_page

    def counted(*arguments, **options):
        made.append(arguments)
        before()
        return fetch_page(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "fetch_page", counted)
        yield made
