"""A member's answers under rules are a manager's on a copy from which all that is hidden has really been removed."""

import json
from random import Random

import pytest

from chatrooms.tables.reads.reader import Reader
from tests.access.twins.data import SIZES, Scenario
from tests.access.twins.queries import Queries
from tests.access.twins.room import Room
from tests.support.queries import all_pages, send
from tests.support.tables import ok

QUERIES_A_TABLE = 20


def pages(room, table, person, query):
    found = [ok(room.sheets[table].list(person, **query, limit=3, labels=True))]
    while cursor := found[-1]["next_cursor"]:
        found.append(ok(room.sheets[table].list(person, **query, limit=3, labels=True, cursor=cursor)))
    return found


def records(room, found):
    return [
        (item["id"], {name: value for name, value in item[part].items() if value is not None})
        for page in json.loads(room.named(json.dumps(found)))
        for item in page["items"]
        for part in ("values", "labels")
    ]


@pytest.fixture(scope="module", params=range(3))
def rooms(request):
    """The scenario, its room under rules, the copy, and the columns that the member cannot name."""
    scenario = Scenario(request.param)
    ruled, copy = Room(scenario.sides[1]), Room(scenario.as_seen())
    ruled.apply(scenario.rules)
    for sheet in copy.sheets.values():
        ok(copy.owner.post(f"{sheet.url}/moderators", {"user_id": str(copy.member.id)}), 201)
    return scenario, ruled, copy, set().union(*map(scenario.rules.left_out, SIZES))


def test_hidden_rows_do_not_exist_and_hidden_cells_are_empty(rooms, monkeypatch):
    scenario, ruled, copy, left_out = rooms
    dice, sizes = Random(scenario.seed), set()
    for table in SIZES:
        maker = Queries(dice, table, without=left_out)
        for query in [{}, maker.failing_on_secrets(), *(maker.random() for _ in range(QUERIES_A_TABLE))]:
            quick = pages(ruled, table, ruled.member, query)
            expected = records(copy, pages(copy, table, copy.member, query))
            assert records(ruled, quick) == expected, (scenario.rules, table, query)
            with monkeypatch.context() as patch:
                patch.setattr(Reader, "read", lambda reader, read: read(reader.careful))
                # Even a cursor must not tell which reader answered.
                assert pages(ruled, table, ruled.member, query) == quick, (scenario.rules, table, query)
            sizes.add(len(expected))
    assert len(sizes) > 4


def result(room, query):
    found = all_pages(room.member, query, page_size=3, labels=True)
    return room.named(json.dumps([{**page, "next_cursor": None} for page in found]))


def test_queries_and_their_cache_see_the_same_room(rooms, monkeypatch):
    """People with other rights ask each query first, and the member asks it again."""
    scenario, ruled, copy, left_out = rooms
    dice, results = Random(scenario.seed), set()
    for table in SIZES:
        for query in Queries(dice, table, without=left_out).whole_queries(grouped=QUERIES_A_TABLE // 2):
            expected = result(copy, query)
            for person in (ruled.owner, ruled.rival):
                send(person, query, page_size=3, labels=True)
            assert result(ruled, query) == expected, (scenario.rules, query)
            assert result(ruled, query) == expected, (scenario.rules, query)
            with monkeypatch.context() as patch:
                patch.setattr(Reader, "read", lambda reader, read: read(reader.careful))
                assert result(ruled, query) == expected, (scenario.rules, query)
            results.add(expected)
    assert len(results) > 25
