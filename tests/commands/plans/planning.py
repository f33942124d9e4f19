"""Short ways to preview, apply and undo, and a small shop as a plan."""

from tests.commands.plans.room_files.rooms import sheet_in, structure
from tests.support.tables import column, ok

PLACE_ORDER = {
    "name": "Place order",
    "visibility": "chatroom",
    "inputs": [{"name": "product", "type": "link", "table": "Products"}, {"name": "qty", "type": "integer"}],
    "steps": [
        {"kind": "assert", "that": "$input.product.Stock >= $input.qty", "message": "Not enough."},
        {
            "kind": "update",
            "table": "Products",
            "row": "$input.product",
            "values": {"Stock": "$row.Stock - $input.qty"},
        },
        {"kind": "insert", "table": "Orders", "values": {"Product": "$input.product", "Qty": "$input.qty"}},
    ],
    "examples": [{"inputs": {"product": 1, "qty": 1}}],
}
SHOP = {
    "commands": [PLACE_ORDER],
    "tables": [
        {
            "name": "Orders",
            "member_access": "write",
            "columns": [
                column("No", "autonumber", prefix="SO-"),
                column("Product", "link", table="Products"),
                column("Qty", "integer"),
                column("Email"),
                column("Code"),
            ],
            "records": [{"Product": "Tea", "Qty": 2, "Email": "ada@example.com", "Code": "007"}, {"Product": 2}],
        },
        {
            "name": "Products",
            "columns": [
                column("Name", unique=True),
                column("Sold", "computed", rollup={"table": "Orders", "link": "Product", "function": "count"}),
                column("Stock", "integer", default=0),
            ],
            "records": [{"Name": "Tea", "Stock": 5}, {"Name": "Rice"}],
        },
    ],
}


def preview(cast, plan, by=None, **more):
    return (by or cast.owner).post(f"{cast.url}/plans/preview", {"plan": plan, **more})


def apply(cast, plan, by=None, **more):
    return (by or cast.owner).post(f"{cast.url}/plans", {"plan": plan, **more})


def undo(cast, applied, by=None):
    return (by or cast.owner).post(f"{cast.url}/plans/{applied['id']}/undo")


def apply_as_previewed(cast, plan, by=None):
    previewed = ok(preview(cast, plan, by))
    applied = ok(apply(cast, plan, by, fingerprint=previewed["fingerprint"]), 201)
    assert applied["changes"] == previewed["changes"]
    return applied


def on(table, *columns, **more):
    """A plan for one table."""
    return {"tables": [{"name": table, "columns": list(columns), **more}]}


def everything(cast):
    room = structure(cast)
    return room, {table["name"]: sheet_in(cast, table["name"]).rows() for table in room.get("tables", ())}


def outline(answer):
    return [(each["action"], each["kind"], each["name"]) for each in answer["changes"]]
