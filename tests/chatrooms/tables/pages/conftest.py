import pytest

from tests.support.tables import column


@pytest.fixture
def shop(cast, sheet):
    """Products, with a column of every type."""
    suppliers = sheet("Suppliers", column("Name"))
    hill, river = suppliers.fill("Name", ["Hill Farm", "River Mill"])
    products = sheet(
        "Products",
        column("Name", required=True, unique=True),
        column("Stock", "integer"),
        column("Status", "select", options=["On sale", "Low", "Paused"]),
        column("Supplier", "link", table="Suppliers"),
        column("Organic", "boolean"),
        column("Price", "decimal"),
        column("Tags", "multi_select", options=["New", "Gift", "Bulk"]),
        column("Buyer", "user"),
        column("Due", "date"),
        column("Checked", "datetime"),
        column("Photos", "attachment"),
        column("Code", "autonumber", prefix="P-"),
        column("Value", "computed", expression="$row.Stock * $row.Price"),
    )
    products.add(
        {"Name": "Oolong", "Stock": 39, "Status": "On sale", "Supplier": hill, "Organic": True, "Price": "18"},
        {"Name": "Rice", "Stock": 4, "Status": "Low", "Supplier": river, "Price": "3.5", "Tags": ["Bulk", "New"]},
        {"Name": "台灣鳳梨酥", "Status": "Paused", "Buyer": cast.owner.id, "Due": "2026-03-01"},
    )
    return products


@pytest.fixture
def open_table(cast, visit):
    def open_page(table, suffix="", person=None, **options):
        page = visit(person or cast.owner, f"/rooms/{cast.room.id}/tables/{table.id}{suffix}", **options)
        if not suffix.startswith("/"):
            page.wait_for_selector("#grid[data-live]")
        return page

    return open_page
