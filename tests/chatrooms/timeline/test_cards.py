from random import Random

from django.db import transaction

from chatrooms.tables.sql import fetch_all
from chatrooms.timeline.cards.buried import LOOKED_AT
from chatrooms.timeline.cards.bursts import MOST_LINES
from tests.support.browser import session_client
from tests.support.conversation import items, say
from tests.support.definitions import command, step
from tests.support.tables import Sheet, column, ok


def since(person, message_id):
    """The kind, title and status of each card after a message."""
    listed = items(person)
    later = listed[: [item["id"] for item in listed].index(message_id)]
    return [(item["kind"], item["reference"]["title"], item["reference"]["status"]) for item in later]


def unfolded(person, **query):
    for item in items(person, **query):
        yield from items(person, cursor=item["burst"]["cursor"], limit=7) if item["burst"] else [item]


def test_a_run_shows_to_those_who_can_see_something_that_it_changed(sales):
    cast, start = sales.cast, say(sales.rep, "Start")
    Sheet(cast, "Payroll", [column("Pay")], member_access="none").fill("Pay", ["1"])
    hidden = sales.customers.patch(sales.other, {"Note": "hidden row"})["X-Run-Id"]
    ok(sales.orders.patch(sales.own_order, {"Cost": 5}))
    assert since(sales.rep, start) == []
    seen = sales.customers.patch(sales.own, {"Note": "hers"})["X-Run-Id"]
    assert since(sales.rep, start) == [("run", "Edit a record in Customers", "succeeded")]
    assert items(sales.rep)[0]["author"]["id"] == str(cast.owner.id)
    assert len(since(sales.accountant, start)) == 3
    browser, pages = session_client(sales.rep), f"/rooms/{cast.room.id}"
    assert "hers" in browser.get(f"{pages}/messages/runs/{seen}/changes").text
    assert browser.get(f"{pages}/messages/runs/{hidden}/changes").status_code == 404
    assert f"{seen}/undo" in session_client(cast.owner).get(f"{pages}/messages").text
    assert f"{seen}/undo" not in browser.get(f"{pages}/messages").text


def test_a_run_on_the_readers_record_shows_behind_any_number_of_hidden_ones(sales):
    start, hers, theirs = say(sales.rep, "Start"), {"Rep": str(sales.rep.id)}, {"Rep": str(sales.other_rep.id)}
    sales.customers.add(*[theirs] * 150, hers, *[theirs] * 150)
    sales.customers.add(*[theirs] * 150)
    ok(sales.customers.patch(sales.own, {"Note": "hers"}))
    shown = since(sales.rep, start)
    for number in range(LOOKED_AT + 1):
        ok(sales.customers.patch(sales.other, {"Credit": number}))
    assert len(shown) == 2 and since(sales.rep, start) == shown
    say(sales.rep, "End")
    assert [item["kind"] for item in items(sales.rep, limit=1)[:4]] == ["message", "run", "run", "message"]


def test_a_command_that_the_reader_may_not_know_is_not_named(sales):
    cast, insert = sales.cast, step("insert", table="Orders", values={"Item": "'new'"})
    saved = [
        ok(cast.owner.post(f"{cast.url}/commands", command(insert, name=name, visibility=visibility)), 201)
        for name, visibility in (("Dismissals", "private"), ("Restock", "chatroom"))
    ]
    start = say(cast.owner, "Start")
    for each in saved:
        ok(cast.owner.post(each["execute_path"], {"inputs": {}}))
    assert [title for _, title, _ in since(sales.rep, start)] == ["Restock", "Change records"]
    assert [title for _, title, _ in since(cast.owner, start)] == ["Restock", "Dismissals"]
    assert "Dismissals" not in str(list(unfolded(sales.rep)))


def test_nor_is_it_named_in_a_records_history(sales):
    cast, change = sales.cast, step("update", table="Customers", where="$row.id > 0", values={"Note": "'changed'"})
    saved = ok(cast.owner.post(f"{cast.url}/commands", command(change, name="Dismissals", visibility="private")), 201)
    ok(cast.owner.post(saved["execute_path"], {"inputs": {}}))
    record = f"tables/{sales.customers.id}/records/{sales.own}/history"
    for person, title in ((cast.owner, "Dismissals"), (sales.rep, "")):
        assert ok(person.get(f"{cast.url}/{record}"))["items"][0]["title"] == title
        page = session_client(person).get(f"/rooms/{cast.room.id}/{record}").text
        assert "changed this record" in page and ("Dismissals" in page) == bool(title)


def test_a_request_shows_to_those_concerned_and_then_its_outcome(sales):
    cast, title = sales.cast, "Add a record to Orders"
    sales.orders.gate(approver_ids=[str(sales.accountant.id)])
    start = say(cast.owner, "Start")
    first, second = (ok(sales.orders.write({"Item": "x"}, by=sales.rep), 202)["run_id"] for _ in range(2))
    for person in (sales.rep, sales.accountant, cast.owner):
        assert since(person, start) == [("approval", title, "pending_approval")] * 2
    assert since(sales.other_rep, start) == []
    ok(sales.accountant.post(f"{cast.url}/runs/{first}/reject", {}))
    ok(sales.accountant.post(f"{cast.url}/runs/{second}/approve", {}))
    assert since(sales.rep, start) == [("run", title, "succeeded"), ("run", title, "rejected")]
    assert since(sales.other_rep, start) == [("run", title, "succeeded")]


def test_a_plan_shows_with_each_readers_part_of_it(sales):
    cast, start = sales.cast, say(sales.rep, "Start")
    tables = [{"name": "Payroll", "member_access": "none", "columns": []}, {"name": "Notes", "columns": []}]
    plan = ok(cast.owner.post(f"{cast.url}/plans", {"plan": {"title": "Pay and notes", "tables": tables}}), 201)
    assert since(cast.owner, start) == [("plan", "Pay and notes", "applied")]
    assert since(sales.rep, start) == [("plan", "Set up: Notes", "applied")]
    ok(cast.owner.post(f"{cast.url}/plans/{plan['id']}/undo", {}))
    assert since(cast.owner, start) == [("plan", "Pay and notes", "undone")]


def test_a_burst_is_one_line(cast, sheet):
    log = sheet("Log", column("Note"))
    start = say(cast.member, "Before")
    for _ in range(25):
        ok(log.write({}), 201)
    burst, message, *_earlier = items(cast.member)
    assert (burst["kind"], burst["burst"]["count"], burst["burst"]["has_more"]) == ("burst", 20, True)
    assert message["id"] == start
    assert len(items(cast.member, cursor=burst["burst"]["cursor"])) == 25


def test_any_paging_of_any_history_gives_each_thing_once_and_in_order(cast, sheet):
    dice, happened = Random(1), []
    tables = [sheet(name, column("Note"), member_access="write") for name in "AB"]
    for runs in (2, 0, 7, 0, 0, 26, 1, 4):
        for _ in range(runs):
            written = dice.choice(tables).write({}, by=dice.choice([cast.owner, cast.member]))
            happened.append(written["X-Run-Id"])
        if runs != 4:
            happened.append(say(cast.owner, "Then"))
    for limit in (1, 2, 5, 200):
        assert [item["id"] for item in unfolded(cast.member, limit=limit) if item["kind"] != "plan"] == happened[::-1]
    kinds = "".join("m" if item["kind"] == "message" else "c" for item in items(cast.member))
    assert max(map(len, kinds.split("m")[:-1])) == MOST_LINES


def test_showing_runs_adds_no_write_to_a_run(cast, sheet):
    """PostgreSQL's own count of the rows that the transaction wrote, by table."""
    log = sheet("Log", column("Note"))
    say(cast.owner, "Start")
    ok(log.write({}), 201)
    written = "SELECT schemaname, relname, n_tup_ins + n_tup_upd + n_tup_del FROM pg_stat_xact_user_tables"
    with transaction.atomic():
        before = set(fetch_all(written))
        run_id = log.write({"Note": "shown"})["X-Run-Id"]
        changed = {name if schema == "public" else "its table" for schema, name, _ in set(fetch_all(written)) - before}
    assert changed == {"its table", "writes_run", "writes_change", "tables_dataversion"}
    assert items(cast.member)[0]["id"] == run_id
