"""A room that takes orders, for the workflows that run its command."""

import json

from tests.support.program import example
from tests.support.workflows import step

ORDER = {"customer": 'Ann "A" Lee', "lines": [{"sku": "S1", "qty": 2}]}
PLACE = step("place", "command", command="Place order")


class Shop:
    def __init__(self, cast, chat):
        self.cast, self.chat, self.room = cast, chat, str(cast.room.id)
        tables, command = example("place-order.tables.json"), example("place-order.json")
        tables[1]["columns"].append({"name": "Number", "type": "autonumber", "prefix": "SO-"})
        command["definition"]["output"]["number"] = "$order.Number"
        self.tables = {spec["name"]: self.add("tables", spec)["id"] for spec in tables}
        self.add(f"tables/{self.tables['Products']}/records", {"values": {"SKU": "S1", "Stock": 5, "Unit price": "10"}})
        self.command = self.add("commands", command)

    def add(self, path, body):
        response = self.cast.owner.post(f"{self.cast.url}/{path}", body)
        assert response.status_code == 201, response.content
        return response.json()

    def column(self, table, name):
        items = self.cast.owner.get(f"{self.cast.url}/tables/{self.tables[table]}/records").json()["items"]
        return [item["values"][name] for item in items]

    @property
    def customers(self):
        return self.column("Orders", "Customer")

    def run(self, *steps, prompt=None, **options):
        return self.chat.run(*steps, prompt=prompt or json.dumps(ORDER), chatroomId=self.room, **options)

    def page_of(self, run):
        return f"/rooms/{self.room}/workflows/runs/{run.id}"


def order(step_id, customer, qty, **keys):
    inputs = {"customer": customer, "lines": [{"sku": "S1", "qty": qty}]}
    return step(step_id, "command", command="Place order", inputs=inputs, **keys)
