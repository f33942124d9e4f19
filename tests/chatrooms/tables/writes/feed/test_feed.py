from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from chatrooms.core.auth.encryption import seal
from chatrooms.tables import limits
from chatrooms.tables.writes.feed import following, outlook, side_effects
from chatrooms.tables.writes.log.pruning import prune
from chatrooms.tables.writes.models import Change, Run
from tests.access.sales import Sales, fails_if, set_rules
from tests.chatrooms.tables.transfer.desk import Desk
from tests.chatrooms.tables.writes.feed.following import Follower, Lane
from tests.support.definitions import command, step
from tests.support.tables import Sheet, column, ok, refused
from tests.support.writing import Shop, run_url


@pytest.fixture
def notes(cast):
    return Sheet(cast, "Notes", [column("Title")], member_access="write")


@pytest.fixture
def sales(cast):
    return Sales(cast)


def reason(follower):
    return refused(follower.ask(), 410, "cursor_expired")["reason"]


def test_items_are_a_runs_effects_with_its_id(cast):
    shop, follower = Shop(cast), Follower(cast, cast.member.api_key(scopes=["read"]))
    shop.order(cast.owner, dry_run=True, S1=1)
    run_id = str(shop.order(cast.owner, S1=1, S2=2).run_id)
    effects = ok(cast.owner.get(f"{cast.url}/runs/{run_id}/effects"))["items"]
    assert len(effects) == 5
    assert follower.items(limit=2) == [{**effect, "run_id": run_id} for effect in effects]


def test_a_run_that_commits_after_a_later_one_comes_once(cast, notes):
    other = Sheet(cast, "Other", [column("Title")])
    follower = Follower(cast, cast.owner)
    with Lane() as lane:
        lane.begin()
        lane.do(lambda: notes.add({"Title": "slow"}))
        other.fill("Title", "abc")
        assert [item["record_id"] for item in ok(follower.ask(limit=2))["items"]] == [1, 2]
        newcomer = Follower(cast, cast.owner)
        lane.end()
    assert follower.told() == [("insert", "Other", 3), ("insert", "Notes", 1)]
    assert newcomer.told() == [("insert", "Notes", 1)]


def test_a_range_gives_its_records_as_they_were_imported(cast):
    desk = Desk(cast)
    table = desk.load("Title\n" + "".join(f"row {n}\n" for n in range(1, 251)))
    assert Change.objects.filter(table_id=table["id"]).count() == 1
    records = f"{cast.url}/tables/{table['id']}/records"
    ok(cast.owner.patch(f"{records}/150", {"values": {"Title": "changed"}}))
    ok(cast.owner.delete(f"{records}/200"), 204)
    follower = Follower(cast, cast.owner)
    follower.cursor = ""
    *inserts, update, delete = follower.items(limit=70)
    assert [(item["op"], item["after"]) for item in inserts] == [
        ("insert", {"Title": f"row {n}"}) for n in range(1, 251)
    ]
    assert (update["after"], delete["op"]) == ({"Title": "changed"}, "delete")


def test_a_waiting_run_comes_when_it_is_approved(cast, notes):
    notes.gate(approver_ids=[cast.owner.id])
    follower = Follower(cast, cast.member)
    run_id = ok(notes.write({"Title": "a"}, by=cast.member), 202)["run_id"]
    assert follower.items() == []
    ok(cast.owner.post(f"{cast.url}/runs/{run_id}/approve", {}))
    assert [item["run_id"] for item in follower.items()] == [run_id]


def test_a_row_that_leaves_or_enters_sight_is_a_delete_or_an_insert(cast, sales):
    rep, other = str(sales.rep.id), str(sales.other_rep.id)
    follower = Follower(cast, sales.rep)
    (new,) = sales.customers.add({"Name": "Mill", "Rep": other})
    for values in {"Note": "first"}, {"Rep": rep, "Note": "mine"}, {"Rep": other, "Note": "secret"}, {"Note": "more"}:
        ok(sales.customers.patch(new, values))
    seen = {"Name": "Mill", "Rep": rep, "Credit": None, "Note": "mine"}
    assert [(item["op"], item["before"], item["after"]) for item in follower.items()] == [
        ("insert", None, seen),
        ("delete", seen, None),
    ]


def test_what_is_hidden_is_no_item_and_ends_no_page(cast, sales, monkeypatch):
    monkeypatch.setattr(following, "FIRST_STRETCH", 2)
    closed = Sheet(cast, "Closed", [column("Title")], member_access="none")
    follower = Follower(cast, sales.rep)
    closed.add({"Title": "a"})
    ok(closed.add_column("More"), 201)
    sales.customers.add(*[{"Rep": str(sales.other_rep.id)}] * 150)
    ok(sales.customers.patch(sales.other, {"Rep": str(sales.accountant.id)}))
    ok(sales.orders.patch(sales.own_order, {"Cost": 5}))
    ok(sales.orders.patch(sales.other_order, {"Price": 8, "Cost": 1}))
    (item,) = ok(follower.ask(limit=1))["items"]
    assert item["after"] == {"Item": "flour", "Customer": None, "Price": 8}
    assert follower.items() == []


@pytest.mark.parametrize("also", ["true", fails_if("$row.Price = 0")], ids=["plain", "able to fail"])
def test_a_rule_reads_linked_records_as_they_were(cast, sales, also):
    ok(set_rules(sales.orders, read=f"$row.Customer.Rep = $user and {also}"))
    follower = Follower(cast, sales.rep)
    ok(sales.orders.delete(sales.own_order), 204)
    ok(sales.customers.delete(sales.own), 204)
    assert follower.told(limit=1) == [("delete", "Orders", sales.own_order), ("delete", "Customers", sales.own)]


@pytest.mark.parametrize("rule", [None, "$row.Customer.Rep = $user"])
def test_a_run_that_changes_the_sight_of_other_records_ends_only_those_peoples_cursors(cast, sales, rule):
    ok(set_rules(sales.orders, read=rule))
    bystander = cast.person("bystander", joined=True)
    loser, gainer, *others = (Follower(cast, each) for each in (sales.rep, sales.other_rep, bystander, cast.owner))
    ok(sales.customers.patch(sales.own, {"Note": "leaving"}))
    ok(sales.customers.patch(sales.own, {"Rep": str(sales.other_rep.id)}))
    assert (reason(loser), reason(gainer)) == ("sight", "sight")
    assert [len(follower.items()) for follower in others] == [0, 2]
    loser.cursor = ""
    assert [item["after"]["Note"] for item in ok(loser.ask())["items"]] == ["leaving"]
    assert reason(loser) == "sight"


def test_a_comparison_that_takes_too_long_counts_as_a_change(cast, sales, monkeypatch):
    sales.orders.generate(30_000, Customer=str(sales.other))
    follower = Follower(cast, sales.rep)
    ok(sales.customers.patch(sales.other, {"Rep": str(sales.accountant.id)}))
    monkeypatch.setattr(side_effects, "COMPARING_SECONDS", 0.001)
    assert reason(follower) == "sight"


def test_a_change_of_columns_rules_or_rights_ends_a_cursor_even_when_it_is_taken_back(cast, sales):
    group, orders = f"{cast.url}/groups/{sales.accounts}", sales.orders
    price = orders.column_url("Price")
    changes = {
        "new column": lambda: [orders.add_column("More")],
        "renamed": lambda: [orders.change("Item", name="Thing")],
        "retyped": lambda: [orders.change("Price", type="text")],
        "deleted and restored": lambda: [cast.owner.delete(price), cast.owner.post(f"{price}/restore")],
        "rule": lambda: [set_rules(orders, read="false"), set_rules(orders)],
        "group": lambda: [cast.owner.patch(group, {"user_ids": ids}) for ids in ([], [sales.accountant.id])],
        "left the group": lambda: [cast.owner.patch(group, {"user_ids": []})],
        "closed": lambda: [cast.owner.patch(orders.url, {"member_access": "none"})],
        "new table": lambda: [cast.owner.post(f"{cast.url}/tables", {"name": "New", "columns": [column("A")]})],
    }
    for name, change in changes.items():
        follower = Follower(cast, sales.accountant)
        assert all(response.status_code < 300 for response in change()), name
        assert follower.ask().status_code == 410, name


def test_other_changes_to_the_room_end_no_cursor(cast, sales):
    follower = Follower(cast, sales.rep)
    ok(cast.owner.post(f"{cast.url}/commands", command(step("insert", table="Orders", values={"Price": "1"}))), 201)
    ok(cast.owner.patch(f"{cast.url}/groups/{sales.accounts}", {"user_ids": [sales.other_rep.id]}))
    ok(cast.owner.patch(sales.orders.url, {"description": "Sold"}))
    ok(sales.orders.change("Price", position=0))
    sales.orders.gate(approver_ids=[cast.owner.id])
    assert follower.items() == []


def test_a_rule_that_reads_people_or_the_date_ends_a_cursor_when_they_change(cast, monkeypatch):
    visits = Sheet(cast, "Visits", [column("Who", "user"), column("Day", "date")])
    ok(set_rules(visits, read="$row.Who.role = 'member' and $row.Day >= $today"))
    monkeypatch.setattr(outlook, "fetch_column", lambda _query, values: [values[0], "Monday"])
    follower = Follower(cast, cast.member)
    assert follower.items() == []
    cast.colleague.user.role = "company_manager"
    cast.colleague.user.save()
    assert reason(follower) == "sight"
    follower.start_now()
    monkeypatch.setattr(outlook, "fetch_column", lambda _query, values: [values[0], "Tuesday"])
    assert reason(follower) == "sight"


def test_without_a_cursor_it_starts_after_the_last_change_of_columns(cast, notes):
    notes.add({"Title": "before"})
    ok(notes.add_column("More"), 201)
    notes.add({"Title": "after"})
    page = ok(cast.member.get(f"{cast.url}/changes"))
    assert page.keys() == {"items", "cursor"}
    assert [item["after"] for item in page["items"]] == [{"Title": "after", "More": None}]


def test_a_cursor_is_too_old_only_if_it_has_missed_a_pruned_run(cast, notes):
    behind = Follower(cast, cast.owner)
    notes.add({"Title": "old"})
    caught_up = Follower(cast, cast.owner)
    Run.objects.filter(room_id=cast.room.id).update(finished_at=timezone.now() - timedelta(days=31))
    notes.add({"Title": "new"})
    prune()
    assert reason(behind) == "age"
    behind.cursor = ""
    assert caught_up.told() == behind.told() == [("insert", "Notes", 2)]


def test_a_cursor_from_a_history_that_a_restore_replaced_is_refused(cast, notes):
    notes.add({"Title": "lost"})
    follower = Follower(cast, cast.owner)
    Run.objects.filter(room_id=cast.room.id).update(id=uuid4())
    assert reason(follower) == "restored"


def test_a_cursor_serves_only_whom_it_was_given_to(cast, notes):
    owners, follower = Follower(cast, cast.owner), Follower(cast, cast.member)
    for cursor in "1", "新", follower.cursor[:-8], seal("another secret"):
        follower.cursor = cursor
        refused(follower.ask(), 422, "invalid_request")
    follower.cursor = owners.cursor
    assert reason(follower) == "sight"


def test_a_page_of_large_records_ends_early(cast, notes, monkeypatch):
    monkeypatch.setattr(limits, "CHARACTERS_IN_A_PAGE_OF_EFFECTS", 1500)
    follower = Follower(cast, cast.owner)
    added = notes.bulk([{"Title": "x" * 1000}] * 3)
    ok(cast.owner.post(f"{run_url(cast, added)}/undo"))
    assert [len(ok(follower.ask())["items"]) for _ in range(4)] == [2, 2, 2, 0]
