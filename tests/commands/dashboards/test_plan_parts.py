"""Views and dashboards in plans and room files."""

import pytest

from tests.commands.plans.planning import SHOP, apply_as_previewed, on, outline, preview, undo
from tests.commands.plans.room_files.rooms import another_room, export, send, sheet_in, structure
from tests.support.boards import Tasks
from tests.support.browser import session_client
from tests.support.summaries import grouped, table_of
from tests.support.tables import ok

UNITS = grouped("Orders", {"Product": "$row.Product.Name"}, {"Units": "sum($rows.Qty)"}, order_by=["Product"])
VIEW = {"name": "Units", "query": UNITS, "chart": "table"}
BOARD = {
    "name": "Sales",
    "filters": [{"table": "Products", "column": "Name"}],
    "tiles": [
        {"view": "Units"},
        {"title": "Orders", "query": grouped("Orders", {}, {"Orders": "count($rows)"})},
        {"title": "Most", "query": grouped("Orders", {}, {"Most": "max($rows.Qty)"})},
        {"command": "Place order"},
    ],
}


@pytest.fixture
def built(cast):
    return apply_as_previewed(cast, SHOP | {"dashboards": [BOARD], "views": [VIEW]})


def board_of(cast):
    (listed,) = ok(cast.owner.get(f"{cast.url}/dashboards"))["items"]
    return ok(cast.owner.get(f"{cast.url}/dashboards/{listed['id']}"))


def first_tile(cast):
    board = board_of(cast)
    address = f"/rooms/{cast.room.id}/dashboards/{board['id']}/tiles/{board['tiles'][0]['id']}"
    return table_of(session_client(cast.member).get(address).text)


def test_a_plan_builds_them_on_its_own_tables_and_a_room_file_carries_them(cast, built):
    assert {("add", "view", "Units"), ("add", "dashboard", "Sales")} <= set(outline(built))
    shared = "Who sees it: Everyone in this room, each with their own rights"
    assert {each["kind"] for each in built["changes"] if shared in each["details"]} == {"view", "dashboard"}
    assert ["Tea", "2"] in first_tile(cast)
    assert outline(ok(preview(cast, {"dashboards": [BOARD], "views": [VIEW]}))) == []

    ok(cast.owner.post(f"{cast.url}/views", VIEW | {"name": "Personal"}), 201)
    ok(sheet_in(cast, "Orders").change("Qty", name="Quantity"))
    other = another_room(cast)
    ok(send(other, export(cast, records="true")))
    assert structure(other) == structure(cast) and first_tile(other) == first_tile(cast)
    assert [each["name"] for each in structure(other)["views"]] == ["Units"]
    assert ok(send(other, export(cast), preview=True))["changes"] == []


def test_changes_and_removals_are_undone(cast, built):
    before = board_of(cast)["id"], structure(cast)
    for plan in (
        {"views": [{"name": "Units", "chart": "pie"}], "dashboards": [{"name": "Sales", "tiles": BOARD["tiles"][1:]}]},
        {"views": [{"name": "Sold", "was": "Units"}]},
        {"views": [{"name": "Units", "remove": True}]},
        {"dashboards": [{"name": "Sales", "remove": True}]},
        on("Orders", {"name": "Qty", "remove": True}) | {"commands": [{"name": "Place order", "remove": True}]},
    ):
        applied = apply_as_previewed(cast, plan)
        assert structure(cast) != before[1]
        ok(undo(cast, applied))
        assert (board_of(cast)["id"], structure(cast)) == before, plan


def test_what_lost_a_column_is_kept_by_a_plan_and_left_out_of_a_room_file(cast, built):
    apply_as_previewed(cast, {"commands": [{"name": "Place order", "remove": True}]})
    column_url = sheet_in(cast, "Orders").column_url("Qty")
    ok(cast.owner.delete(column_url), 204)
    other = another_room(cast)
    ok(send(other, export(cast)))
    assert [tile["title"] for tile in board_of(other)["tiles"]] == ["Orders"] and "views" not in structure(other)

    described = {"description": "For Mondays"}
    more = described | {"name": "Sales", "add_tiles": [BOARD["tiles"][1] | {"title": "Again"}]}
    apply_as_previewed(cast, {"views": [{"name": "Units"} | described], "dashboards": [more]})
    ok(cast.owner.post(f"{column_url}/restore"))
    assert ["Tea", "2"] in first_tile(cast) and board_of(cast)["tiles"][2]["query"]
    assert [tile["title"] for tile in board_of(cast)["tiles"]] == ["", "Orders", "Most", "", "Again"]


def test_a_room_file_names_what_it_leaves_out_and_pruning_spares_it(cast, built):
    reading = grouped("Orders", {}, {"Orders": "count($rows)"}, where="$row.Email = $input.Code")
    board = {"name": "Sales", "filters": [{"table": "Orders", "column": "Code"}]}
    board["tiles"] = [*BOARD["tiles"][:2], {"title": "By code", "query": reading}]
    apply_as_previewed(cast, {"dashboards": [board], "commands": [{"name": "Place order", "remove": True}]})
    other = another_room(cast)
    assert ok(send(other, export(cast)))["left_out"] == []

    ok(cast.owner.delete(sheet_in(cast, "Orders").column_url("Code")), 204)
    apply_as_previewed(cast, {"tables": [{"name": "Orders", "columns": [{"name": "Qty", "remove": True}]}]})
    lacking = ok(send(other, export(cast), prune=True))["left_out"]
    named = [("view", "Units"), ("filter", "Code"), ("tile", "Units"), ("tile", "By code")]
    assert [(each["kind"], each["name"]) for each in lacking] == named
    assert [each["name"] for each in ok(other.owner.get(f"{other.url}/views"))["items"]] == ["Units"]
    page = session_client(cast.owner).get(f"/rooms/{cast.room.id}/file").text
    assert "The view “Units”" in page and "The tile “By code” of the dashboard “Sales”" in page


def test_a_board_is_told_in_words_and_travels_in_a_room_file(cast):
    tasks = Tasks(cast)
    tasks.command("Finish", {"Status": "'Done'"})
    layout = {"kind": "board", "by": "Status", "fields": ["Note"], "moves": {"Done": "Finish", "*": None}}
    hidden = {"kind": "grid", "state": f"hide={tasks.ids['Note']}"}
    views = [
        {"name": name, "query": {"from": "Tasks"}, "layout": each} for name, each in [("A", layout), ("B", hidden)]
    ]
    applied = apply_as_previewed(cast, {"views": views})
    told = "\n".join(applied["changes"][0]["details"])
    assert all(words in told for words in ("a board with a lane for each", "Runs Finish", "Not allowed"))

    other = another_room(cast)
    ok(send(other, export(cast)))
    board, grid = (each["layout"] for each in ok(other.owner.get(f"{other.url}/views"))["items"])
    assert board.items() >= layout.items()
    assert grid["state"] == f"hide={sheet_in(other, 'Tasks').describe('Note')['id']}"
    ok(undo(cast, applied))
    assert ok(cast.owner.get(f"{cast.url}/views"))["items"] == []
