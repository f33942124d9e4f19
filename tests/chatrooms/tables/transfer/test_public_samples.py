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


def test_csv_spectrum(desk, shared_data):
    files = sorted((shared_data / "csv-spectrum" / "csvs").glob("*.csv"))
    assert len(files) == 11
    for file in files:
        expected = json.loads((file.parent.parent / "json" / f"{file.stem}.json").read_text())
        records = desk.records(desk.load(file.read_bytes()))
        as_text = [{name: "" if v is None else str(v) for name, v in r["values"].items()} for r in records]
        assert as_text == expected, file.name


def test_northwind_becomes_a_relational_database(desk, shared_data):
    owner = desk.cast.owner
    files = sorted((shared_data / "northwind").glob("*.csv"))
    tables = {file.stem: desk.load(file.read_bytes(), filename=file.name) for file in files}
    assert [table["imported"]["inserted"] for table in tables.values()] == [8, 91, 49, 9, 2155, 830, 77, 4, 3, 29, 53]
    assert desk.rows(tables["territories"])[0] == ["01581", "Westboro", 1]

    for name, column, target, key in LINKS:
        [column_id] = [each["id"] for each in tables[name]["columns"] if each["name"] == column]
        patch = {"type": "link", "table": target, "key": key}
        assert owner.patch(f"{desk.tables}/{tables[name]['id']}/columns/{column_id}", patch).status_code == 200

    def add(table, name, **definition):
        column = {"name": name, "type": "computed", **definition}
        assert owner.post(f"{desk.tables}/{tables[table]['id']}/columns", column).status_code == 201

    def values(table, name):
        return [record["values"][name] for record in desk.records(tables[table])]

    add("order_details", "amount", expression="$row.unitPrice * $row.quantity * (1 - $row.discount)")
    add("orders", "total", rollup={"table": "order_details", "link": "orderID", "function": "sum", "column": "amount"})
    add("customers", "spent", rollup={"table": "orders", "link": "customerID", "function": "sum", "column": "total"})
    assert sum(map(Decimal, values("customers", "spent"))) == Decimal("1265793.0395")
    assert sum(values("order_details", "quantity")) == 51317
    assert sum(map(Decimal, values("orders", "freight"))) == Decimal("64942.69")
    assert values("orders", "shippedDate").count(None) == 21
    assert sum(values("products", "unitsInStock")) == 3119
    assert (values("products", "unitsInStock").count(0), sum(values("products", "discontinued"))) == (5, 8)
