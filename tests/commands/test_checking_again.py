"""A draft that is checked twice is compiled once. Nothing of the first check may leak into the second."""

from tests.support.in_process import room_of
from tests.support.program import example

DRAFT = example("place-order.json")


def codes(person, cast, request=DRAFT):
    report = person.post(f"{cast.url}/commands/validate", request).json()
    return sorted({problem["error"] for problem in report["errors"] + report["advisories"]})


def test_each_check_has_its_own_rights_name_and_tables(cast):
    room = room_of(cast)
    room.open_shop(products=1, stock=1)
    assert codes(cast.owner, cast) == ["name_conflict"]
    assert codes(cast.owner, cast, DRAFT | {"name": "Another"}) == []
    assert "forbidden" in codes(cast.member, cast)
    room.api.call("PATCH", room.table_url("Orders"), {"name": "Sales"})
    assert "unknown_table" in codes(cast.owner, cast)
