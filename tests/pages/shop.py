"""A products table and a command that sells from it."""

import re

from tests.support.tables import Sheet, column, ok


def make_products(cast, name="Products", **settings):
    products = Sheet(cast, name, [column("Name"), column("Stock", "integer")], **settings)
    products.chai, products.chang = products.add({"Name": "Chai", "Stock": 39}, {"Name": "Chang", "Stock": 17})
    return products


def sell(table="Products", name="Sell a product", stock="Stock", label="Name"):
    inputs = [
        {"name": "product", "type": "link", "table": table},
        {"name": "quantity", "type": "integer", "min": 1},
    ]
    steps = [
        {
            "kind": "assert",
            "that": f"$input.product.{stock} >= $input.quantity",
            "message": f"Only {{$input.product.{stock}}} left of {{$input.product.{label}}}",
        },
        {
            "kind": "update",
            "name": "sold",
            "table": table,
            "row": "$input.product",
            "values": {stock: f"$row.{stock} - $input.quantity"},
        },
    ]
    return {
        "name": name,
        "description": "Takes what was sold out of stock, and refuses when stock is short.",
        "visibility": "chatroom",
        "agent_enabled": False,
        "definition": {"version": 2, "inputs": inputs, "steps": steps, "output": {"left_in_stock": f"$sold.{stock}"}},
    }


def save(cast, command):
    """Returns the address of the command's page."""
    saved = ok(cast.owner.post(f"{cast.url}/commands", command), 201)
    return f"/rooms/{cast.room.id}/commands/{saved['id']}"


def pick(scope, label, choice):
    scope.get_by_role("combobox", name=label).fill(choice)
    scope.get_by_role("option", name=re.compile(rf"^{choice}\b")).click()
