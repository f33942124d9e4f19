from decimal import Decimal

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.in_process import room_of

FIGURES = {
    "sales": ("sum(map($details, $item.unitPrice * $item.quantity * (1 - $item.discount)))", "1265793.0395"),
    "quantity": ("sum($details.quantity)", "51317"),
    "freight": ("sum($orders.freight)", "64942.69"),
    "stock": ("sum($products.unitsInStock)", "3119"),
    "unshipped": ("count(filter($orders, is_empty($item.shippedDate)))", "21"),
    "out_of_stock": ("count(filter($products, $item.unitsInStock = 0))", "5"),
    "discontinued": ("count(filter($products, $item.discontinued = 1))", "8"),
    "quantity_with_a_customer": (
        "sum(filter($details, not is_empty($item.orderID.customerID.city)).quantity)",
        "51317",
    ),
}


def test_commands_over_the_imported_and_linked_files_give_the_published_figures(cast, shared_data):
    tables = {}
    for file in (shared_data / "northwind").glob("*.csv"):
        upload = SimpleUploadedFile(file.name, file.read_bytes())
        tables[file.stem] = cast.owner.upload(f"{cast.url}/tables/import", {"file": upload}).json()
    room = room_of(cast)
    assert len(room.tables) == 11
    for table, name, target in [("order_details", "orderID", "orders"), ("orders", "customerID", "customers")]:
        column = next(each["id"] for each in tables[table]["columns"] if each["name"] == name)
        room.api.call("PATCH", f"{room.table_url(table)}/columns/{column}", {"type": "link", "table": target})
    found = {"details": "order_details", "orders": "orders", "products": "products"}
    definition = {
        "version": 2,
        "inputs": [],
        "steps": [{"kind": "find", "name": name, "table": table} for name, table in found.items()],
        "output": {name: expression for name, (expression, _) in FIGURES.items()},
    }
    request = {"name": "Figures", "visibility": "chatroom", "agent_enabled": False, "definition": definition}
    output = room.api.post(room.add_command(request)["execute_path"], {"inputs": {}})["output"]
    assert {name: Decimal(value) for name, value in output.items()} == {
        name: Decimal(value) for name, (_, value) in FIGURES.items()
    }
