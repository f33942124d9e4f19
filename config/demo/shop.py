"""The demo's room: a template, two more plans, and then a morning's work by its three people."""

from importlib.resources import files
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import yaml
from django.utils import timezone, translation

from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.rooms.chatrooms import create_room
from chatrooms.core.rooms.members import add_member
from chatrooms.tables.reads.reader import Reader
from chatrooms.timeline.schemas import AnswerSpec, MessageRecord, MessageSpec
from chatrooms.timeline.writing import post_message
from commands.authoring.catalog import find_command
from commands.execution.running import execute_command
from commands.plans.applying import apply_plan
from commands.plans.room_templates.catalog import find_template
from commands.plans.schemas import Object
from config.demo.history import Year, past_year


@translation.override("en")
def open_shop(manager: User, sales: User, warehouse: User) -> None:
    room = create_room(manager, "Tea shop")

    def access() -> RoomAccess:
        return room_access(manager.id, room.id)

    def apply(plan: Object) -> None:
        apply_plan(access(), plan, source="template")

    for colleague in (sales, warehouse):
        add_member(access(), colleague.id)
    template = find_template("stock").plan(access())
    for table in template["tables"]:
        table.pop("records", None)
    apply(template)

    additions = yaml.safe_load((files(__package__) / "shop.yaml").read_text("utf-8"))
    apply(additions | {"groups": [{"name": "Warehouse", "members": [manager.username, warehouse.username]}]})

    year = past_year(timezone.localdate(timezone=ZoneInfo(access().time_zone)), manager, sales, warehouse)
    tables = [{"name": name, "records": records} for name, records in year.records.items()]
    apply({"title": "A year of trade", "tables": tables})
    _work_a_morning(year, *(_Colleague(user, room.id) for user in (manager, sales, warehouse)))


class _Colleague:
    def __init__(self, user: User, room_id: UUID) -> None:
        self.mention = f"@{user.username}"
        self.access = room_access(user.id, room_id)

    def run(self, command: str, **inputs: Any) -> None:
        execute_command(self.access, find_command(self.access, command).id, inputs, source="page")

    def order(self, customer: str, quantities: dict[str, int], discount: int = 0) -> None:
        lines = [{"product": {"key": sku}, "quantity": quantity} for sku, quantity in quantities.items()]
        self.run("Place an order", customer={"key": customer}, lines=lines, discount=discount)

    def say(self, text: str, **details: Any) -> UUID:
        return post_message(self.access, MessageSpec(text=text, **details)).id

    def comment(self, table: str, record_id: int, text: str) -> None:
        self.say(text, record=MessageRecord(table_id=UUID(Reader(self.access).table(table).id), record_id=record_id))


def _work_a_morning(year: Year, manager: _Colleague, sales: _Colleague, warehouse: _Colleague) -> None:
    query = {
        "from": "Order lines",
        "where": "$row.Order.Status != 'Cancelled'",
        "group_by": [{"name": "Kind", "value": "$row.Product.Kind"}],
        "select": [{"name": "Sales", "value": "sum($rows.Amount)"}],
        "order_by": ["-Sales"],
    }
    manager.say(
        "Good morning. Here is how the year went. Each of you sees the figures for your own customers.",
        answer=AnswerSpec(query=query, title="Sales by kind of product"),
    )
    warehouse.run("Ship an order", order=year.oldest_open_order)
    sales.order("Library reading room", {"TEA-RUB": 2, "SNK-PIN": 24})
    sales.order("Corner café", {"TEA-OOL": 12, "CUP-POR": 24}, discount=15)
    sales.say(f"{manager.mention} I offered Corner café 15% off this order. It needs your approval.")
    sales.comment("Customers", 1, "They open a second branch next month, and want our teas in both.")
    question = warehouse.say(f"{manager.mention} we are short of aged pu-erh and clay teapots. Shall I reorder?")
    manager.say("Yes, please. Run Receive stock when they arrive.", reply_to=question)
