"""Pickers, and records in the "Jump to" box."""

import random

from django.db import connections

from chatrooms.tables.reads.choices import as_choices
from chatrooms.tables.results import finding
from chatrooms.tables.schema.loading import room_snapshot
from tests.support.browser import session_client
from tests.support.tables import column, ok


def found(person, text):
    return [(table.name, each["label"]) for table, each in finding.find_records(person.access, text).records]


def test_a_picker_ranks_searches_every_value_and_says_when_it_stops(cast, sheet):
    people = sheet("People", *map(column, ["Name", "Title", "Team", "Floor", "City"]))
    people.generate(300, Name="'Chen ' || n")
    twin = {"Name": "Chen", "Title": "Clerk", "Team": "Sales", "Floor": "2F"}
    people.add(twin | {"City": "Tainan"}, twin | {"City": "Taipei"}, twin | {"City": "Taipei"})
    notes = sheet("Notes", column("About", "link", table="People"))
    address = f"/rooms/{cast.room.id}/tables/{notes.id}/columns/{notes.column_ids['About']}/choices"
    client = session_client(cast.owner)
    offered = client.get(address, {"q": "Chen"}).json()
    assert [each["detail"] for each in offered["items"][:3]] == [
        "Clerk · Sales · Tainan",
        "Clerk · Sales · Taipei · #302",
        "Clerk · Sales · Taipei · #303",
    ]
    assert (len(offered["items"]), offered["note"]) == (50, "These are the first 50. Type more to find others.")
    for text, value in {"chen tainan": "301", "#77": "77"}.items():
        offered = client.get(address, {"q": text}).json()
        assert ([each["value"] for each in offered["items"]], offered["note"]) == ([value], "")


def test_no_two_choices_read_the_same():
    dice = random.Random(3)
    for _ in range(200):
        rows = [(id_, dice.choice("aAb"), dice.choices(["x", "y", None], k=5)) for id_ in range(dice.randint(1, 12))]
        assert len({(each["label"].lower(), each["detail"]) for each in as_choices(rows)}) == len(rows)


def test_a_commands_picker_shows_only_labels_to_someone_who_may_not_read_the_table(cast, trade):
    address = f"{trade.room}/commands/{trade.ship.rpartition('/')[2]}/choices"

    def offered(text):
        items = session_client(cast.member).get(address, {"input": "order", "q": text}).json()["items"]
        return [(each["label"], each["detail"]) for each in items]

    assert offered("toms") == [("10249", "Toms · 11.61")]
    ok(cast.owner.patch(trade.customers.url, {"member_access": "none"}))
    assert offered("10249") == [("10249", "11.61")]
    ok(cast.owner.patch(trade.orders.url, {"member_access": "none"}))
    assert (offered("toms"), offered("10249")) == ([], [("10249", "")])


def test_jumping_finds_only_what_the_person_may_see(cast, trade):
    assert found(cast.member, "reims") == [("Customers", "Vins et alcools"), ("Orders", "10248")]
    assert found(cast.member, "vins") == [("Customers", "Vins et alcools")]
    ok(cast.owner.put(f"{trade.orders.url}/access", {"columns": {"Ship address": {"read": "$row.Freight > 50"}}}))
    ok(cast.owner.put(f"{trade.customers.url}/access", {"read": "$row.Name = 'Toms'"}))
    ok(cast.owner.patch(trade.lines.url, {"member_access": "none"}))
    assert found(cast.member, "reims") == found(cast.member, "tofu") == found(cast.member, "#3 x") == []
    shown = session_client(cast.member).get(f"{trade.room}/jump/records", {"q": "10248"}).text
    assert "1996-07-04" in shown and "Vins" not in shown and "Abbaye" not in shown
    assert len(found(cast.owner, "reims")) == 2


def test_a_table_that_cannot_be_searched_in_time_is_named_and_the_others_are_searched(cast, trade, sheet):
    log = sheet("Log", column("Text"))
    log.generate(finding.SMALL_TABLE_ROWS + 1, Text="'Reims ' || n")
    result = finding.find_records(cast.owner.access, "reims")
    assert (len(result.records), [each.name for each in result.with_more]) == (7, ["Log"])
    relation, other = room_snapshot(cast.owner.access).table(log.id).relation, connections.create_connection("default")
    try:
        other.cursor().execute(f"BEGIN; LOCK {relation}")
        shown = session_client(cast.owner).get(f"{trade.room}/jump/records", {"q": "reims"}).text
    finally:
        other.cursor().execute("ROLLBACK")
        other.close()
    assert "Vins et alcools" in shown and "Log was too slow" in shown
