from types import SimpleNamespace

import pytest

from tests.support.definitions import command, given, step
from tests.support.tables import Sheet, column, ok


@pytest.fixture
def trade(cast):
    """Three orders, of which the first has lines and the last has been shipped, and a command that ships one."""
    customers = Sheet(cast, "Customers", [column("Name"), column("City")], member_access="write")
    customers.add({"Name": "Vins et alcools", "City": "Reims"}, {"Name": "Toms", "City": "Münster"})
    head = [column("orderID", "integer"), column("Customer", "link", table="Customers"), column("Day", "date")]
    rest = [column("Ship address"), column("Carrier"), column("Freight", "decimal")]
    orders = Sheet(cast, "Orders", [*head, *rest], member_access="write")
    orders.add(
        {
            "orderID": 10248,
            "Customer": 1,
            "Day": "1996-07-04",
            "Ship address": "59 rue de l'Abbaye\nReims",
            "Freight": "32.38",
        },
        {"orderID": 10249, "Customer": 2, "Freight": "11.61"},
        {"orderID": 10250, "Customer": 1, "Carrier": "Post", "Freight": "65.83"},
    )
    figures = [column("unitPrice", "decimal"), column("Quantity", "integer")]
    amount = column("Amount", "computed", expression="$row.unitPrice * $row.Quantity")
    own = [column("Order", "link", table="Orders"), column("Item")]
    lines = Sheet(cast, "Lines", [*own, *figures, amount], member_access="write")
    lines.add(
        {"Order": 1, "Item": "Queso <b>Cabrales</b>", "unitPrice": "14", "Quantity": 12},
        {"Order": 1, "Item": "Mozzarella", "unitPrice": "34.8", "Quantity": 5},
        {"Order": 2, "Item": "Tofu", "unitPrice": "18.6", "Quantity": 9},
    )
    ship = command(
        step("assert", that="is_empty($input.order.Carrier)", message="It has been shipped already."),
        step("update", table="Orders", row="$input.order", values={"Carrier": "$input.carrier"}),
        name="Ship",
        inputs=[given("order", "link", table="Orders"), given("carrier")],
    )
    room = f"/rooms/{cast.room.id}"
    for table in (customers, orders, lines):
        table.page = f"{room}/tables/{table.id}"
    ship_id = ok(cast.owner.post(f"{cast.url}/commands", ship), 201)["id"]
    ship_page = f"{orders.page}/commands/{ship_id}"
    return SimpleNamespace(room=room, customers=customers, orders=orders, lines=lines, ship=ship_page)
