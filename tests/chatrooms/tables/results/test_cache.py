"""A result is used again until something that it depends on changes, and no longer."""

import gc
import weakref
from threading import Event
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from chatrooms.core.models import Company, Department, User
from chatrooms.expressions import WHOLE_DATA
from chatrooms.tables.models import DataVersion
from chatrooms.tables.results import running
from chatrooms.tables.results.cache import Cache
from chatrooms.tables.schema.loading import room_snapshot, snapshot_dropped
from chatrooms.tables.sql import execute
from chatrooms.tables.writes.engine.checks import room_rules
from tests.access.sales import Sales, set_rules
from tests.support.definitions import command, step
from tests.support.program import wait_for
from tests.support.queries import computations, named, rows, send, totals
from tests.support.tables import column, ok

SALES = totals("Orders", Sales="sum($rows.Total)")


class Watched:
    """A query whose result is known to be in the cache whenever it has been read."""

    def __init__(self, person, query):
        self.person, self.query = person, query

    @property
    def rows(self):
        found = rows(self.person, self.query)
        with computations() as made:
            assert rows(self.person, self.query) == found and not made
        return found


def test_every_kind_of_write_shows_at_once(cast, orders):
    sales = Watched(cast.member, SALES)
    added = step("insert", table="Orders", values={"Total": 100})
    path = ok(cast.owner.post(f"{cast.url}/commands", command(added)), 201)["execute_path"]
    file = SimpleUploadedFile("more.csv", b"Total\n1000\n")
    runs = []
    writes = [
        (lambda: orders.write({"Total": 10}), "17.50"),
        (lambda: orders.patch(4, {"Total": 20}), "27.50"),
        (lambda: orders.delete(4), "7.50"),
        (lambda: orders.bulk([{"Total": 1}, {"Total": 1}]), "9.50"),
        (lambda: cast.owner.post(path, {"inputs": {}}), "109.50"),
        (lambda: cast.owner.upload(f"{orders.url}/import", {"file": file}), "1109.50"),
        (lambda: cast.owner.post(f"{cast.url}/runs/{runs[-1]}/undo"), "109.50"),
        (lambda: orders.gate(approver_ids=[str(cast.manager.id)]), "109.50"),
        (lambda: cast.owner.post(path, {"inputs": {}}), "109.50"),
        (lambda: cast.manager.post(f"{cast.url}/runs/{runs[-1]}/approve"), "209.50"),
    ]
    assert sales.rows == [["7.50"]]
    for write, expected in writes:
        if response := write():
            runs.append(response.get("X-Run-Id") or response.json()["run_id"])
        assert sales.rows == [[expected]]


def test_only_writes_to_the_tables_that_it_reads_outdate_it(cast, orders, sheet):
    notes = sheet("Notes", column("Text"))
    ok(orders.add_column("Buyer", "computed", expression="$row.Customer.Name"), 201)
    buyers = Watched(cast.owner, totals("Orders", Last="max($rows.Buyer)"))
    assert buyers.rows == [["Bo"]]
    notes.fill("Text", ["unrelated"])
    with computations() as made:
        assert rows(cast.member, buyers.query) == [["Bo"]] and not made
    customers = room_snapshot(cast.owner.access).table("Customers").id
    ok(cast.owner.patch(f"{cast.url}/tables/{customers}/records/1", {"values": {"Name": "Cy"}}))
    assert buyers.rows == [["Cy"]]


def test_a_change_of_structure_shows_at_once(cast, orders):
    ok(orders.add_column("Twice", "computed", expression="$row.Total * 2"), 201)
    sales = Watched(cast.owner, totals("Orders", Sales="sum($rows.Twice)"))
    assert sales.rows == [["15.00"]]
    ok(orders.change("Twice", expression="$row.Total * 3"))
    assert sales.rows == [["22.50"]]


def test_nothing_is_kept_of_a_room_s_earlier_structure(cast, orders):
    def use():
        """What must not outlast this structure, and the room that cached results take."""
        snapshot, before = room_snapshot(cast.owner.access), running.pages.size
        assert len(Watched(cast.owner, {"from": "Orders"}).rows) == 3 and running.pages.size > before
        return [weakref.ref(each) for each in (snapshot, snapshot.table("Orders"), room_rules(snapshot))], before

    earlier, size = use()
    ok(orders.add_column("Note", "text"), 201)
    assert use()[1] <= size
    gc.collect()
    assert [each() for each in earlier] == [None] * 3


def test_a_write_that_commits_late_is_not_missed(cast, orders, sheet, meanwhile):
    """Its run has an earlier number than one that committed before it."""
    notes, sales = sheet("Notes", column("Text")), Watched(cast.owner, SALES)
    with transaction.atomic():
        ok(orders.write({"Total": 10}), 201)
        meanwhile(lambda: notes.fill("Text", ["later"])).result()
        assert rows(cast.owner, SALES) == [["17.50"]]
        assert meanwhile(lambda: sales.rows).result() == [["7.50"]]
    assert sales.rows == [["17.50"]]


def test_what_a_transaction_saw_of_its_own_writes_is_not_kept(cast, orders):
    with transaction.atomic():
        orders.generate(1, Total="10")
        assert rows(cast.owner, SALES) == [["17.50"]]
        transaction.set_rollback(True)
    assert rows(cast.owner, SALES) == [["7.50"]]


def test_a_restore_brings_back_no_later_result(cast, orders, meanwhile):
    """The records and their version go back together, as a backup holds them."""
    table = WHOLE_DATA.source(room_snapshot(cast.owner.access).table(orders.id))
    backed_up, sales = DataVersion.objects.get(id=orders.id), Watched(cast.owner, SALES)

    def restore():
        execute(f"DELETE FROM {table} WHERE id > 3")
        backed_up.save()

    # The write comes after the version was read, and before the records are.
    with computations(before=lambda: meanwhile(lambda: orders.fill("Total", [10])).result()):
        assert rows(cast.owner, SALES) == [["17.50"]]
    restore()
    assert sales.rows == [["7.50"]]
    for total, expected in ((20, "27.50"), (30, "37.50")):
        orders.fill("Total", [total])
        assert sales.rows == [[expected]]
        restore()


def test_a_write_in_another_process_shows_at_once(cast, orders, server):
    with cast.owner.http(server) as client:

        def there():
            return client.post(f"{cast.url}/query", json={"query": SALES}).json()["rows"]

        assert there() == rows(cast.owner, SALES) == [["7.50"]]
        orders.fill("Total", [10])
        assert there() == rows(cast.owner, SALES) == [["17.50"]]
        client.post(f"{orders.url}/records", json={"values": {"Total": 10}}).raise_for_status()
        assert there() == rows(cast.owner, SALES) == [["27.50"]]


def test_a_change_to_a_person_shows_at_once(cast, orders):
    query = {"from": "Orders", "select": named(Name="$row.Taker.name", Department="$row.Taker.department"), "limit": 1}
    taker, owner = Watched(cast.member, query), User.objects.filter(id=cast.owner.id)
    assert taker.rows == [[cast.owner.username, None]]
    owner.update(display_name="Olive")
    assert taker.rows == [["Olive", None]]
    owner.update(department=cast.department)
    assert taker.rows == [["Olive", "Sales"]]
    Department.objects.filter(id=cast.department.id).update(name="Trade")
    assert taker.rows == [["Olive", "Trade"]]
    owner.update(last_login="2026-01-01T00:00Z")
    with computations() as made:
        assert taker.rows and not made


def test_rules_and_groups_are_followed_and_nobody_gets_another_s_result(cast):
    sales = Sales(cast)
    query = totals("Orders", Credit="max($rows.Customer.Credit)", Cost="sum($rows.Price)")
    mine, theirs = Watched(sales.rep, query), Watched(sales.other_rep, query)
    assert (mine.rows, theirs.rows) == ([[10, 16]], [[2**62, 16]])
    ok(set_rules(sales.orders, read="$row.Customer.Rep = $user or in_group('Accounts')"))
    prices = Watched(sales.rep, totals("Orders", Price="sum($rows.Price)"))
    assert prices.rows == [[9]]
    # Only the rule reads this table.
    ok(sales.customers.patch(sales.other, {"Rep": str(sales.rep.id)}))
    assert (prices.rows, theirs.rows) == ([[16]], [[None, 0]])
    ok(cast.owner.patch(f"{cast.url}/groups/{sales.accounts}", {"user_ids": [str(sales.other_rep.id)]}))
    assert theirs.rows == [[2**62, 16]]


def test_someone_who_left_and_came_back_is_in_no_group(cast):
    sales, members = Sales(cast), f"/private/chatrooms/{cast.room.id}/members"
    ok(set_rules(sales.orders))
    counted = Watched(sales.accountant, totals("Orders", "in_group('Accounts')", Orders="count($rows)"))
    assert counted.rows == [[2]]
    assert cast.owner.delete(f"{members}/{sales.accountant.id}").status_code < 300
    assert cast.owner.post(members, {"user_id": str(sales.accountant.id)}).status_code < 300
    assert counted.rows == [[0]]


@pytest.fixture
def set_clock():
    """Sets the time that PostgreSQL gives on this thread's connection."""
    execute(
        "CREATE SCHEMA clock; SET search_path = clock, pg_catalog, public; CREATE FUNCTION clock.statement_timestamp()"
        " RETURNS timestamptz LANGUAGE sql STABLE RETURN current_setting('clock.now')::timestamptz"
    )
    yield lambda moment: execute(f"SET clock.now = '{moment}'")
    execute("RESET search_path; DROP SCHEMA clock CASCADE")


def test_a_result_lasts_until_the_company_s_midnight_and_not_at_all_with_now(cast, sheet, set_clock):
    Company.objects.filter(id=cast.company.id).update(time_zone="Asia/Taipei")
    set_clock("2026-03-01 23:58+08")
    late = column("Late", "computed", expression="$row.Due < $today")
    tasks = sheet("Tasks", column("Due", "date"), late, column("Asked", "computed", expression="$now"))
    tasks.fill("Due", ["2026-03-01"])
    ok(set_rules(tasks, read="$row.Due >= $today"))
    counts = [
        Watched(person, totals("Tasks", where, Tasks="count($rows)"))
        for person, where in ((cast.owner, "$row.Due >= $today"), (cast.owner, "not $row.Late"), (cast.member, None))
    ]
    asked = totals("Tasks", Asked="max($rows.Asked)")
    for moment, count in (("2026-03-01T23:58", 1), ("2026-03-01T23:59", 1), ("2026-03-02T00:00", 0)):
        set_clock(f"{moment}+08")
        assert [each.rows for each in counts] == [[[count]]] * 3
        assert rows(cast.owner, asked) == [[f"{moment}:00+08:00"]]


@pytest.mark.parametrize("age", ["date_diff($now, $row.At, 'day')", "date_diff($today, $row.Day, 'day')"])
def test_later_pages_go_by_the_time_of_the_first_but_rules_by_the_real_one(cast, sheet, set_clock, age):
    tasks = sheet("Tasks", column("At", "datetime"), column("Day", "date"))
    tasks.add(*({"At": f"2026-03-0{day}T00:00Z", "Day": f"2026-03-0{day}"} for day in range(1, 6)))
    ok(set_rules(tasks, read="$today < '2026-03-13'"))
    query = {"from": "Tasks", "select": named(Age=age), "order_by": ["Age"]}
    for person, ages in (cast.owner, [5, 6, 7, 8, 9]), (cast.member, [5, 6, 7]):
        found, cursor = [], None
        for day in range(10, 15):
            set_clock(f"2026-03-{day} 12:00Z")
            page = ok(send(person, query, page_size=1, cursor=cursor))
            found += [value for (value,) in page["rows"]]
            if not (cursor := page["next_cursor"]):
                break
        assert found == ages


def test_simultaneous_askers_share_one_computation_unless_a_write_came_between(cast, orders, meanwhile, monkeypatch):
    asked, go_on, get = [], Event(), running.pages.get
    monkeypatch.setattr(running.pages, "get", lambda *arguments: asked.append(1) or get(*arguments))
    monkeypatch.setattr(running.pages, "keep", lambda *_: None)
    with computations(before=lambda: go_on.wait(20)) as made:
        early = [meanwhile(lambda each=each: rows(each, SALES)) for each in (cast.owner, cast.member) * 2]
        wait_for(lambda: len(asked) == 4)
        orders.fill("Total", [10])
        late = meanwhile(lambda: rows(cast.owner, SALES))
        wait_for(lambda: len(made) == 2)
        go_on.set()
        assert [each.result() for each in (*early, late)] == [[["17.50"]]] * 5
    assert len(made) == 2


def test_the_cache_keeps_what_was_used_last_within_its_size():
    cache, rooms = Cache(100_000, len), [uuid4(), uuid4()]

    def has(key, version=1):
        return cache.get(key, version, lambda: None) is not None

    for key in range(100):
        cache.keep(rooms[key % 2], key, 1, b"x" * 8_500)
        assert has(0) and cache.size <= 100_000
    assert [key for key in range(100) if has(key)] == [0, *range(91, 100)]
    cache.keep(rooms[0], "large", 1, b"x" * 50_000)
    cache.keep(rooms[1], 99, 2, b"x" * 8_500)
    assert (has("large"), has(99), has(99, 2), has(91)) == (False, False, True, True)
    snapshot_dropped.send(None, room_id=rooms[1])
    assert ([key for key in range(100) if has(key) or has(key, 2)], cache.size) == ([0, 92, 94, 96, 98], 50_000)
