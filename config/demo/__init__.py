"""The shop that `up --demo` adds, built through the same services as any user's room."""

from importlib.resources import files

import yaml
from django.db import transaction
from django.utils.crypto import salted_hmac

from chatrooms.core.accounts.people import create_company
from chatrooms.core.models import Role, User
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.rooms.chatrooms import create_room
from chatrooms.tables.changes.tables import create_tables
from chatrooms.tables.writes.edits.batches import create_records
from commands.authoring.saving import create_command
from commands.execution.running import execute_command
from composer.workflows.catalog import ORDER_EXAMPLE
from composer.workflows.saving import save_workflow

USERNAME = "demo"


@transaction.atomic
def prepare_demo() -> str | None:
    """Make the shop once. Gives the demo user's password, unless it has been changed."""
    # From the secret key, so that each installation has its own and every start can print it.
    password = salted_hmac("demo password", "", algorithm="sha256").hexdigest()[:12]
    if user := User.objects.filter(username=USERNAME).first():
        return password if user.check_password(password) else None
    company = create_company("Demo company")
    user = User.objects.create_user(USERNAME, password=password, company=company, role=Role.COMPANY_MANAGER)
    room = create_room(user, "Tea shop")

    def access() -> RoomAccess:
        return room_access(user.id, room.id)

    shop = yaml.safe_load((files(__name__) / "shop.yaml").read_text("utf-8"))
    products, *_ = create_tables(access(), shop["tables"])
    names = [column.name for column in products.columns]
    create_records(access(), products.id, [dict(zip(names, row, strict=False)) for row in shop["products"]])
    place_order, *_ = [create_command(access(), request) for request in shop["commands"]]
    for inputs in shop["orders"]:
        execute_command(access(), place_order.id, inputs)
    save_workflow(access(), ORDER_EXAMPLE.read_text("utf-8"))
    return password
