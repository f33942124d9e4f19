from chatrooms.jobs.models import Delivery
from tests.commands.automation.shop import invoke, ok
from tests.support.program import wait_for


def test_one_tables_queued_commands_hold_up_no_other_tables(cast, shop, worker):
    command, other = shop.log_command(), shop.table("Other", Name="text")
    shop.trigger(invoke(command, note="'backlog'"))
    shop.trigger(invoke(command, note="'other'"), table=other)
    for _ in range(5):
        ok(cast.owner.post(f"{shop.items['url']}/records/bulk", {"records": [{"values": {}}] * 1000}))
    shop.add(other)
    deliveries = Delivery.objects.filter(room_id=cast.room.id)
    try:
        wait_for(deliveries.filter(payload__table_id=other["id"], status="delivered").exists)
        assert deliveries.filter(status="pending").count() > 500
    finally:
        deliveries.filter(status="pending").update(status="cancelled")
