from django.conf import settings

from chatrooms.jobs.models import Delivery
from tests.commands.automation.shop import invoke, notify, ok
from tests.support.long_jobs import GATE, running
from tests.support.program import wait_for
from tests.support.writing import Script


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


def test_commands_behind_a_long_job_hold_no_thread_and_each_run_once(cast, shop, worker):
    command = shop.log_command()
    tables = [shop.table(f"Source {number}", Name="text") for number in range(settings.COMPOSER_THREADS + 1)]
    for table in tables:
        shop.trigger(invoke(command, note="'waited'"), table=table)
    shop.trigger(notify(recipients=[str(cast.owner.id)]))
    job = Script(f"UPDATE <Log> SET <Log.Note> = ''; PERFORM pg_advisory_xact_lock_shared({GATE}, 0);")
    with running(lambda: job.run(cast.owner)):
        for table in [*tables, shop.items]:
            shop.add(table)
        wait_for(shop.notifications, seconds=20)
        assert shop.rows(shop.log) == []
    assert {(each.status, each.attempts) for each in shop.settled()} == {("delivered", 1)}
    assert len(shop.rows(shop.log)) == len(tables)
