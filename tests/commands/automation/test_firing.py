"""Triggers, carried out by the real worker."""

from threading import Event
from unittest.mock import patch
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models.functions import Now
from psycopg import Cursor
from standardwebhooks import Webhook

from chatrooms.jobs.outbox import queueing
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.writes.models import Run
from commands.automation.triggers import firing
from tests.commands.automation.shop import Shop, editable, invoke, notify, ok
from tests.support.cast import Cast
from tests.support.program import wait_for
from tests.support.services import Worker

pytestmark = pytest.mark.usefixtures("worker")


def deliver_again(shop):
    """As after a worker that did the work died before saying so."""
    shop.deliveries.update(status="pending", due_at=Now())
    queueing.wake(shop.cast.room.id)
    return shop.settled()


def import_csv(cast, table, text):
    return cast.owner.upload(f"{table['url']}/import", {"file": SimpleUploadedFile("items.csv", text.encode())})


def test_a_command_runs_as_the_creator_for_the_records_that_match(cast, shop):
    shop.trigger(invoke(shop.log_command(), note="$row.Name", amount="$row.Qty * $row.Price"), when="$row.Qty > 1")
    shop.add(by=cast.manager, Name="one", Qty=1, Price="0.10")
    shop.add(by=cast.manager, Name="three", Qty=3, Price="0.10")
    shop.settled()
    assert shop.rows(shop.log) == [{"Note": "three", "Amount": "0.30", "Who": str(cast.owner.id)}]


def test_updates_see_the_old_row_and_deletes_the_last(cast, shop):
    command = shop.log_command()
    shop.trigger(invoke(command, note="$old.Name & '>' & $row.Name"), on="updated", when="$row.Name != $old.Name")
    shop.trigger(invoke(command, note="'gone ' & $row.Name"), on="deleted")
    record = f"{shop.items['url']}/records/{shop.add(Name='a')['id']}"
    for values in {"Qty": 1}, {"Name": "b"}:
        ok(cast.owner.patch(record, {"values": values}))
    ok(cast.owner.delete(record))
    shop.settled()
    assert [row["Note"] for row in shop.rows(shop.log)] == ["a>b", "gone b"]


def test_inputs_can_be_links_and_lists_of_objects(shop):
    fields = [{"name": "item", "type": "link", "table": "Items"}]
    insert = {"kind": "insert", "table": "Log", "values": {"Note": "$line.item.Name"}}
    loop = {"kind": "for_each", "name": "line", "in": "$input.lines", "steps": [insert]}
    command = shop.command("Log lines", [{"name": "lines", "type": "list", "fields": fields}], [loop])
    first = shop.add(Name="first")
    shop.trigger(invoke(command, lines=[{"item": first["id"]}, {"item": "$row"}]))
    shop.add(Name="second")
    shop.settled()
    assert [row["Note"] for row in shop.rows(shop.log)] == ["first", "second"]


def test_a_trigger_goes_on_after_its_column_changes_type(cast, shop):
    shop.trigger(invoke(shop.log_command(), note="text($row.Qty)"))
    bulk = {"records": [{"values": {"Qty": 1}}] * 10}
    ok(cast.owner.post(f"{shop.items['url']}/records/bulk", bulk))
    shop.settled()
    ok(cast.owner.patch(f"{shop.items['url']}/columns/{shop.items['columns'][1]['id']}", {"type": "decimal"}))
    ok(cast.owner.post(f"{shop.items['url']}/records/bulk", bulk))
    assert {(delivery.status, delivery.attempts) for delivery in shop.settled()} == {("delivered", 1)}
    assert [row["Note"] for row in shop.rows(shop.log)] == ["1"] * 10 + ["1.00"] * 10


def test_a_repeat_has_no_effect_though_someone_else_has_saved_the_trigger(cast, shop):
    ok(cast.owner.patch(shop.items["url"], {"moderator_ids": [cast.member.id]}))
    trigger = shop.trigger(invoke(shop.log_command(), note="'once'"))
    shop.add()
    shop.settled()
    ok(cast.member.put(trigger["url"], editable(trigger, "url")))
    assert ([delivery.status for delivery in deliver_again(shop)], len(shop.rows(shop.log))) == (["delivered"], 1)


def test_a_repeated_delivery_has_no_second_effect(cast, shop):
    shop.trigger(invoke(shop.log_command(), note="text($now)"), notify())
    shop.add(Owner=cast.member.id)
    shop.settled()
    assert [(delivery.status, delivery.attempts) for delivery in deliver_again(shop)] == [("delivered", 2)] * 2
    assert (len(shop.rows(shop.log)), len(shop.notifications(cast.member))) == (1, 1)


def test_a_worker_killed_halfway_leaves_each_command_run_once(cast, shop, worker):
    shop.trigger(invoke(shop.log_command(), note="text($row.Qty)"))
    ok(cast.owner.post(f"{shop.items['url']}/records/bulk", {"records": [{"values": {"Qty": n}} for n in range(300)]}))
    wait_for(Run.objects.filter(room_id=cast.room.id, source="trigger").exists)
    worker.kill()
    assert shop.deliveries.filter(status="pending").update(due_at=Now()) > 0
    worker.start()
    shop.settled()
    notes = ok(cast.owner.get(f"{shop.log['url']}/records", {"limit": 1000}))["items"]
    assert sorted(int(record["values"]["Note"]) for record in notes) == list(range(300))


def test_each_further_record_costs_four_queries(shop):
    shop.trigger(invoke(shop.log_command(), note="$row.Name"))
    shop.add(Name="a")
    [done] = shop.settled()

    def fire():
        firing.invoke_command(Message(uuid4(), done.room_id, done.run_id, done.handler, done.payload, 1, 1))

    fire()
    with patch.object(Cursor, "execute", autospec=True, side_effect=Cursor.execute) as execute:
        fire()
    assert execute.call_count == 4


def test_an_import_sends_a_webhook_for_each_row_once_it_is_readable(cast, shop, receiver, server):
    readable = []

    def read_back(request, exchange):
        with cast.owner.http(server) as http:
            readable.append(http.get(f"{shop.items['url']}/records/{request.json['data']['record_id']}").status_code)
        exchange.send(200)

    receiver.answers.extend([read_back] * 6)
    shop.trigger({"type": "webhook", "url": receiver.url})
    ok(import_csv(cast, shop.items, "Name,Qty\na,1\nb,many\n"), 422)
    assert shop.settled() == []
    ok(import_csv(cast, shop.items, "Name,Qty\n" + "".join(f"n{n},{n}\n" for n in range(6))))
    shop.settled()
    secret = ok(cast.owner.get(f"{cast.url}/webhook-secret"))["secret"]
    events = [Webhook(secret).verify(sent.body, sent.headers) for sent in receiver.received]
    assert sorted(event["data"]["after"]["Qty"] for event in events) == list(range(6))
    assert ({event["type"] for event in events}, readable) == ({"record.created"}, [200] * 6)


def test_a_webhook_keeps_its_own_secrets_when_another_is_removed(cast, shop, receiver):
    body = {"price": "$row.Price", "plain": "$5"}
    trigger = shop.trigger(*({"type": "webhook", "url": f"{receiver.url}/{n}", "body": body} for n in (1, 2)))
    ok(cast.owner.put(trigger["url"], editable(trigger, "url") | {"actions": trigger["actions"][1:]}))
    shop.add(Price="1.5")
    shop.settled()
    assert [(sent.path, sent.json) for sent in receiver.received] == [("/2", {"price": "1.50", "plain": "$5"})]


def test_only_people_in_the_room_are_notified(cast, shop):
    shop.trigger(notify("{$row.Name} is low", ["$row.Owner", str(cast.manager.id)]))
    for name, owner in ("Tea", cast.member.id), ("Rice", cast.colleague.id), ("Salt", None):
        shop.add(Name=name, Owner=owner)
    assert [delivery.result[-1] for delivery in shop.settled()] == ["2", "1", "1"]
    assert [each["message"] for each in shop.notifications(cast.member)] == ["Tea is low"]


def test_a_loop_stops_at_depth_eight_with_a_visible_error(cast, shop):
    step = {"kind": "update", "table": "Items", "row": "$input.item", "values": {"Qty": "$row.Qty + 1"}}
    command = shop.command("Add one", [{"name": "item", "type": "link", "table": "Items"}], [step])
    shop.trigger(invoke(command, item="$row"), on="updated")
    ok(cast.owner.patch(f"{shop.items['url']}/records/{shop.add()['id']}", {"values": {"Qty": 0}}))
    assert [delivery.status for delivery in shop.settled()] == ["delivered"] * 8 + ["failed"]
    assert shop.rows(shop.items)[0]["Qty"] == 8
    assert "depth 8" in shop.notifications()[0]["message"]
    [failed] = ok(cast.owner.get(f"{cast.url}/runs", {"status": "failed"}))["items"]
    assert failed["error"]["error"] == "limit_exceeded"


def test_one_write_that_fails_for_many_records_makes_one_notification(cast, shop):
    shop.trigger(invoke(shop.log_command(), note="'bad'"))
    ok(cast.owner.post(f"{shop.items['url']}/records/bulk", {"records": [{"values": {"Qty": n}} for n in range(5)]}))
    assert [delivery.status for delivery in shop.settled()] == ["failed"] * 5
    assert [each["message"] for each in shop.notifications()] == ["The trigger Watch failed: That note is bad"]


def test_a_retry_after_a_failed_run_is_a_real_one(cast, shop):
    command = shop.log_command()
    trigger = shop.trigger(invoke(command, note="'bad'"))
    shop.add()
    [failed] = shop.settled()
    ok(cast.owner.put(trigger["url"], editable(trigger, "url") | {"actions": [invoke(command, note="'good'")]}))
    ok(cast.root.post(f"/root/deliveries/{failed.id}/retry"), 202)
    shop.settled()
    deliver_again(shop)
    assert [row["Note"] for row in shop.rows(shop.log)] == ["good"]


@pytest.mark.parametrize("loses", ["the table", "the room"])
def test_a_creator_who_lost_their_rights_gets_nothing_more(cast, shop, receiver, loses):
    ok(cast.owner.patch(shop.items["url"], {"moderator_ids": [cast.member.id]}))
    shop.trigger({"type": "webhook", "url": receiver.url}, by=cast.member)
    shop.add()
    shop.settled()
    if loses == "the table":
        ok(cast.owner.patch(shop.items["url"], {"moderator_ids": []}))
    else:
        ok(cast.owner.delete(f"/private/chatrooms/{cast.room.id}/members/{cast.member.id}"))
    shop.add()
    assert ([delivery.status for delivery in shop.settled()], len(receiver.received)) == (["delivered", "failed"], 1)
    assert shop.notifications(cast.member if loses == "the table" else cast.owner)[0]["kind"] == "automation_failed"


def test_a_disabled_trigger_queues_nothing(shop):
    shop.trigger(notify(), enabled=False)
    shop.add()
    assert shop.settled() == []


def test_a_hanging_receiver_holds_up_no_other_webhook_and_no_command(cast, shop, receiver):
    released = Event()

    def hang(request, exchange):
        receiver.pause(0, released)
        exchange.send(200)

    receiver.answers.extend([hang] * 100)
    shop.trigger({"type": "webhook", "url": f"{receiver.url}/hangs"})
    ok(cast.owner.post(f"{shop.items['url']}/records/bulk", {"records": [{"values": {}}] * 100}))
    receiver.wait_for(32)
    receiver.answers.clear()
    other = shop.table("Other", Name="text")
    shop.trigger(
        {"type": "webhook", "url": f"{receiver.url}/answers"}, invoke(shop.log_command(), note="'x'"), table=other
    )
    shop.add(other)
    wait_for(lambda: shop.deliveries.filter(status="delivered").count() == 2)
    assert [sent.path for sent in receiver.received] == ["/hangs"] * 32 + ["/answers"]
    released.set()
    assert {(delivery.status, delivery.attempts) for delivery in shop.settled()} == {("delivered", 1)}


def test_hanging_receivers_in_more_rooms_than_a_worker_has_places_hold_up_no_other_room(worker, shop, receiver):
    released = Event()
    receiver.answers.extend([lambda request, exchange: receiver.pause(0, released)] * 3)
    worker.kill()
    small = Worker()
    small.command += ["--capacity", "2"]
    small.start()
    try:
        hanging = [Shop(Cast()) for _ in range(3)]
        for each in (*hanging, shop):
            each.trigger({"type": "webhook", "url": receiver.url})
        for each in hanging:
            each.add()
        receiver.wait_for(3)
        shop.add()
        assert [delivery.status for delivery in shop.settled()] == ["delivered"]
        assert [each.deliveries.get().result for each in hanging] == [""] * 3
    finally:
        released.set()
        small.kill()
    for each in hanging:
        each.deliveries.delete()
