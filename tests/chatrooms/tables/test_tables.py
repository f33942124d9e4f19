from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from chatrooms.core.errors import Refusal
from chatrooms.tables import permissions
from chatrooms.tables.changes.drafts import proposed_snapshot
from chatrooms.tables.changes.tables import create_table, create_tables
from chatrooms.tables.changes.transaction import table_change
from chatrooms.tables.models import Column
from chatrooms.tables.schema.loading import load_snapshot, room_snapshot
from tests.support.tables import column, ok, refused


def test_a_new_table_reads_back_as_it_was_answered(cast):
    spec = {"name": "品名", "columns": [column("Price", "decimal"), column("Kind", "select", options=["a"])]}
    made = ok(cast.owner.post(f"{cast.url}/tables", spec), 201)
    assert made == ok(cast.owner.get(f"{cast.url}/tables/{made['id']}"))
    assert [made] == ok(cast.owner.get(f"{cast.url}/tables"))["items"]
    assert (made["member_access"], made["columns"][0]["scale"]) == ("read", 2)
    assert made["columns"][0]["id"].startswith("col_")


def test_any_text_can_be_a_name(sheet):
    names = ['"; DROP TABLE x; --', "100% {a} $$ \\ '", "長" * 199 + "一", "長" * 199 + "二", "id"]
    table = sheet("'); --", *map(column, names))
    table.add({name: name for name in names})
    assert table.rows() == [{name: name for name in names}]


def test_columns_that_share_a_name_are_keyed_by_id(cast, sheet):
    table = sheet("T", column("Name"), column("Name"))
    first, second = (each["id"] for each in ok(cast.owner.get(table.url))["columns"])
    table.add({first: "a", second: "b"})
    assert table.rows() == [{first: "a", second: "b"}]
    assert first in refused(table.write({"Name": "c"}), 422, "ambiguous_column")["message"]


def test_a_table_has_at_most_250_columns(sheet):
    table = sheet("Wide", *(column(f"C{n}", "integer") for n in range(250)))
    table.add({f"C{n}": n for n in range(250)})
    assert list(table.rows()[0].values()) == list(range(250))
    refused(table.add_column("One more"), 422, "invalid_column")


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        (column("A", "money"), "invalid_request"),
        (column(" "), "invalid_request"),
        (column("A", scale=2), "invalid_column"),
        (column("A", "select"), "invalid_column"),
        (column("A", "link"), "invalid_column"),
        (column("A", "link", table="Nowhere"), "unknown_table"),
        (column("A", "integer", default="many"), "invalid_column"),
        (column("A", "user", default="00000000-0000-0000-0000-000000000001"), "invalid_column"),
        (column("A", "computed"), "invalid_column"),
        (column("A", "computed", expression="$row.A + 1"), "invalid_expression"),
        (column("A", "attachment", unique=True), "invalid_column"),
    ],
)
def test_a_bad_column_makes_no_table(cast, bad, code):
    refused(cast.owner.post(f"{cast.url}/tables", {"name": "T", "columns": [bad]}), 422, code)
    assert ok(cast.owner.get(f"{cast.url}/tables"))["items"] == []


def test_table_names_are_unique_in_a_room(cast, sheet):
    sheet("A")
    refused(cast.owner.post(f"{cast.url}/tables", {"name": "A", "columns": []}), 409, "name_conflict")
    refused(cast.owner.patch(sheet("B").url, {"name": "A"}), 409, "name_conflict")


def test_defaults_fill_omitted_values(sheet):
    table = sheet(
        "T",
        column("Text", default="it's 100%"),
        column("Flag", "boolean", default=False),
        column("Price", "decimal", default=1.5),
        column("Tags", "multi_select", options=["a", "b"], default=["b"]),
    )
    table.add({})
    assert table.rows() == [{"Text": "it's 100%", "Flag": False, "Price": "1.50", "Tags": ["b"]}]


def test_long_text_can_be_unique_alone_and_together(sheet):
    long = "".join(chr(0x4E00 + n * 7 % 20000) for n in range(3000))
    table = sheet("T", column("A", unique=True), column("B"), column("N", "integer"), unique_together=[["B", "N"]])
    table.add({"A": long, "B": long, "N": 1}, {"B": long, "N": 2})
    assert "A must be unique" in refused(table.write({"A": long}), 409, "constraint_violation")["message"]
    assert "B + N" in refused(table.write({"B": long, "N": 2}), 409, "constraint_violation")["message"]


def test_unique_together_can_be_set_only_where_it_holds(cast, sheet):
    table = sheet("T", column("A"), column("B"))
    ids = table.add({"A": "x", "B": "y"}, {"A": "x", "B": "z"}, {"A": "x", "B": "y"})
    rule = {"unique_together": [["A", "B"]]}
    rows = refused(cast.owner.patch(table.url, rule), 409, "conversion_failed")["rows"]
    assert [row["record_id"] for row in rows] == [ids[0], ids[2]]
    cast.owner.delete(f"{table.url}/records/{ids[2]}")
    ok(cast.owner.patch(table.url, rule))
    refused(cast.owner.delete(table.column_url("A")), 409, "in_use")
    ok(cast.owner.patch(table.url, {"unique_together": []}))
    ok(table.write({"A": "x", "B": "y"}), 201)


def test_autonumbers_have_no_gaps_and_sort_by_number(sheet):
    table = sheet("T", column("Name", unique=True))
    table.fill("Name", "abcdefghi")
    ok(table.add_column("No", "autonumber", prefix="INV-"), 201)
    refused(table.write({"Name": "a"}), 409, "constraint_violation")
    table.add({"Name": "j"})
    assert table.values("No", order_by="-No") == [f"INV-{n}" for n in range(10, 0, -1)]


RELATED = [
    {
        "name": "Orders",
        "columns": [column("Lines", "computed", rollup={"table": "Lines", "link": "Order", "function": "count"})],
    },
    {"name": "Lines", "columns": [column("Order", "link", table="Orders"), column("Parent", "link", table="Lines")]},
]


def test_tables_made_together_may_refer_to_one_another(cast):
    orders, lines = create_tables(cast.member.access, RELATED)
    assert [each.table for each in lines.columns] == [orders.id, lines.id]
    assert orders.columns[0].value_type == "integer"


def test_proposed_tables_are_in_the_snapshot_and_nowhere_else(cast):
    access = cast.member.access
    snapshot = proposed_snapshot(access, RELATED)
    assert snapshot.table("Lines").column("Order").link_table_id == snapshot.table("Orders").id
    assert permissions.can_manage(access, snapshot.table("Orders"))
    assert room_snapshot(cast.member.access).tables == ()


def test_a_rolled_back_table_leaves_nothing_in_the_cache(cast):
    access = cast.owner.access
    with pytest.raises(Refusal), transaction.atomic():
        create_table(access, {"name": "T", "columns": []})
        assert room_snapshot(access).table("T")
        create_table(access, {"name": "T", "columns": []})
    assert room_snapshot(access).tables == ()


def test_a_cached_snapshot_takes_no_query(cast, sheet):
    sheet("T", column("A"))
    access = cast.owner.access
    with CaptureQueriesContext(connection) as queries:
        assert room_snapshot(access).table("T")
    assert len(queries) == 0


def test_tables_made_at_once_all_arrive(cast):
    def make(number):
        try:
            return cast.owner.post(f"{cast.url}/tables", {"name": f"T{number % 4}", "columns": []}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(make, range(8))) == [201] * 4 + [409] * 4


def test_a_change_loads_only_the_table_that_it_changed(cast, sheet):
    _same, changed = sheet("Same", column("A")), sheet("Changed", column("A"))
    before = room_snapshot(cast.owner.access)
    ok(changed.add_column("B"), 201)
    after = room_snapshot(cast.owner.access)
    assert after.table("Same") is before.table("Same")
    assert [each.name for each in after.table("Changed").columns] == ["A", "B"]


def test_a_change_that_is_rolled_back_leaves_nothing_in_the_snapshot(cast, sheet):
    table = sheet("T", column("A"))
    with pytest.raises(ZeroDivisionError), table_change(cast.owner.access, table.id) as (change, _table):
        Column.objects.filter(table_id=table.id).update(name="Half done")
        assert load_snapshot(cast.room.id).table("T").column("Half done")
        change.reload()
        raise ZeroDivisionError
    assert [each["name"] for each in ok(cast.owner.get(table.url))["columns"]] == ["A"]
