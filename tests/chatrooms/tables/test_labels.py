"""The column that names a record."""

import pytest

from tests.commands.plans.planning import apply_as_previewed, on, undo
from tests.support.browser import session_client
from tests.support.tables import column, ok, refused


def link_to(sheet, table):
    """A function that gives the label of the table's first record, as a link to it shows it."""
    name = ok(table.by.get(table.url))["name"]
    notes = sheet("Notes", column("About", "link", table=name))
    notes.add({"About": 1})
    return lambda by=None, **query: [
        each["labels"]["About"] for each in ok(notes.list(by, labels=True, **query))["items"]
    ]


@pytest.fixture
def orders(sheet):
    made = sheet(
        "Orders", column("orderID", "integer"), column("Day", "date"), column("Ship name"), column("Paid", "boolean")
    )
    made.add({"orderID": 10248, "Day": "1996-07-04", "Ship name": "Vins et alcools"})
    return made


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"orderID": "integer", "Day": "date", "Name": "text"}, "7"),
        ({"訂單編號": "integer", "Parent": "link", "Name": "text"}, "7"),
        ({"productID": "integer", "Name": "text", "Day": "date"}, "Tea"),
        ({"Paid": "integer", "Day": "date", "Name": "text"}, "Tea"),
        ({"Parent": "link", "Quantity": "integer"}, "#1"),
    ],
)
def test_the_automatic_label(sheet, columns, expected):
    links = {"link": {"table": "Things"}}
    table = sheet("Things", *(column(name, kind, **links.get(kind, {})) for name, kind in columns.items()))
    table.add({name: {"integer": 7, "text": "Tea"}.get(kind) for name, kind in columns.items()})
    assert link_to(sheet, table)() == [expected]


def test_a_chosen_label_is_shown_and_searched_and_outlives_changes_to_its_column(cast, sheet, orders):
    shown = link_to(sheet, orders)
    ok(orders.add_column("Title", "computed", expression="$row.orderID & ' for ' & $row.[Ship name]"), 201)
    for name, label in {
        "Day": "1996-07-04",
        "Title": "10248 for Vins et alcools",
        "Ship name": "Vins et alcools",
    }.items():
        assert ok(cast.owner.patch(orders.url, {"label": name}))["label"] == name
        assert shown() == shown(search=label) == [label]
    ok(orders.change("Ship name", name="Receiver"))
    assert ok(cast.owner.patch(orders.url, {"description": "Sold"}))["label"] == "Receiver"
    ok(cast.owner.patch(orders.url, {"label": "Day"}))
    assert cast.owner.delete(orders.column_url("Day")).status_code < 300
    assert ok(cast.owner.get(orders.url))["label"] is None
    assert (
        "cannot be the label"
        in refused(cast.owner.patch(orders.url, {"label": "Paid"}), 422, "invalid_column")["message"]
    )


def test_a_hidden_label_is_not_shown(cast, sheet, orders):
    shown = link_to(sheet, orders)
    ok(cast.owner.patch(orders.url, {"label": "Ship name"}))
    ok(cast.owner.put(f"{orders.url}/access", {"columns": {"Ship name": {"read": "false"}}}))
    assert (shown(), shown(cast.member), shown(cast.member, search="Vins")) == (["Vins et alcools"], ["10248"], [])
    assert ok(cast.member.get(orders.url))["label"] is None


def test_the_settings_page_and_plans_choose_it(cast, orders):
    page = f"/rooms/{cast.room.id}/tables/{orders.id}/settings"
    assert "Automatic (orderID)" in session_client(cast.owner).get(page).text
    session_client(cast.owner).post(page, {"label": orders.column_ids["Day"]})
    assert ok(cast.owner.get(orders.url))["label"] == "Day"
    applied = apply_as_previewed(cast, on("Orders", column("Code"), label="Code"))
    assert ok(cast.owner.get(orders.url))["label"] == "Code"
    assert undo(cast, applied).status_code < 300
    assert ok(cast.owner.get(orders.url))["label"] == "Day"
    apply_as_previewed(cast, on("Towns", column("Code"), column("Name"), label="Name"))
    assert {each["name"]: each["label"] for each in ok(cast.owner.get(f"{cast.url}/tables"))["items"]}[
        "Towns"
    ] == "Name"
