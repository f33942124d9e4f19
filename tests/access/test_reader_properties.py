"""A member's answers under rules are a manager's on a copy from which all that is hidden has really been removed."""

import json
from random import Random

import pytest

from chatrooms.tables.reads.reader import Reader
from tests.access.twins.data import SIZES, Scenario
from tests.access.twins.queries import Queries
from tests.access.twins.room import Room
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


@pytest.mark.parametrize("seed", range(3))
def test_hidden_rows_do_not_exist_and_hidden_cells_are_empty(seed, monkeypatch):
    scenario, dice = Scenario(seed), Random(seed)
    ruled, copy = Room(scenario.sides[1]), Room(scenario.as_seen())
    ruled.apply(scenario.rules)
    for sheet in copy.sheets.values():
        ok(copy.owner.post(f"{sheet.url}/moderators", {"user_id": str(copy.member.id)}), 201)
    left_out = set().union(*map(scenario.rules.left_out, SIZES))
    sizes = set()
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
