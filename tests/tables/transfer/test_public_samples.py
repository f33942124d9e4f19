import json
from decimal import Decimal

LINKS = [
    ("order_details", "orderID", "orders", "orderID"),
    ("order_details", "productID", "products", "productID"),
    ("orders", "customerID", "customers", "customerID"),
    ("orders", "shipVia", "shippers", "shipperID"),
    ("employees", "reportsTo", "employees", "employeeID"),
    ("employee_territories", "territoryID", "territories", "territoryID"),
]
FIGURES = {
    "revenue": "sum(map($details, $item.unitPrice * $item.quantity * (1 - $item.discount)))",
    "quantity": "sum($details.quantity)",
    "freight": "sum(distinct($details.orderID).freight)",
    "stock": "sum($products.unitsInStock)",
    "unshipped": "count(filter(distinct($details.orderID), is_empty($item.shippedDate)))",
    "out_of_stock": "count(filter($products, $item.unitsInStock = 0))",
    "discontinued": "count(filter($products, $item.discontinued = 1))",
}


def test_csv_spectrum(desk, shared_data):
    files = sorted((shared_data / "csv-spectrum" / "csvs").glob("*.csv"))
    assert len(files) == 11
    for file in files:
        expected = json.loads((file.parent.parent / "json" / f"{file.stem}.json").read_text())
        records = desk.records(desk.load(file.read_bytes()))
        as_text = [{name: "" if v is None else str(v) for name, v in r["values"].items()} for r in records]
        assert as_text == expected, file.name


def test_northwind_becomes_a_relational_database(desk, shared_data):
    owner, url = desk.cast.owner, desk.cast.url
    files = sorted((shared_data / "northwind").glob("*.csv"))
    tables = {file.stem: desk.load(file.read_bytes(), filename=file.name) for file in files}
    assert [table["imported"]["inserted"] for table in tables.values()] == [8, 91, 49, 9, 2155, 830, 77, 4, 3, 29, 53]
    assert desk.rows(tables["territories"])[0] == ["01581", "Westboro", 1]

    for name, column, target, key in LINKS:
        [column_id] = [each["id"] for each in tables[name]["columns"] if each["name"] == column]
        patch = {"type": "link", "table": target, "key": key}
        assert owner.patch(f"{desk.tables}/{tables[name]['id']}/columns/{column_id}", patch).status_code == 200

    steps = [
        {"kind": "find", "name": "details", "table": "order_details"},
        {"kind": "find", "name": "products", "table": "products"},
    ]
    definition = {"version": 2, "inputs": [], "steps": steps, "output": FIGURES}
    command = {"name": "Figures", "visibility": "private", "agent_enabled": False, "definition": definition}
    output = owner.post(f"{url}/commands/dry-run", {"command": command, "inputs": {}}).json()["output"]
    assert {name: Decimal(value) for name, value in output.items()} == {
        "revenue": Decimal("1265793.0395"),
        "quantity": 51317,
        "freight": Decimal("64942.69"),
        "stock": 3119,
        "unshipped": 21,
        "out_of_stock": 5,
        "discontinued": 8,
    }
