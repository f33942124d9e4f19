"""The handlers here exist in this process only, so it does the worker's part itself."""

import asyncio
import uuid

import pytest
from django.db import transaction
from django.db.models.functions import Now

from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.storage.database import in_database
from chatrooms.jobs import renewal
from chatrooms.jobs.models import Delivery
from chatrooms.jobs.outbox import claims, delivery, queueing
from chatrooms.jobs.outbox.handlers import DELIVERERS, GiveUp, Retry, on_delivery
from chatrooms.tables.changes.transaction import schema_change
from chatrooms.tables.writes.engine.watches import remove_watch, set_watch
from tests.support.program import wait_for
from tests.support.writing import at_once, run_url


@pytest.fixture
def handler():
    name = uuid.uuid4().hex
    yield name
    DELIVERERS.pop(name, None)
    Delivery.objects.filter(handler=name).delete()


def watch(sheet, op, condition, handler):
    with schema_change(sheet.cast.owner.access, [sheet.id]) as change:
        set_watch(change.snapshot, watch_id := uuid.uuid4(), sheet.id, op, condition, handler, {"mine": "100%"})
    return watch_id


def deliver(cast):
    at_once([lambda: asyncio.run(delivery.deliver_room(str(cast.room.id)))])


def fall_due(handler):
    Delivery.objects.filter(handler=handler).update(due_at=Now())


def test_a_watch_sends_each_matching_record_in_order(cast, notes, handler):
    received = []
    on_delivery(handler, received.append)
    watch(notes, "insert", "$row.Amount > 50", handler)
    response = notes.bulk({"Amount": n} for n in range(1, 151))
    deliver(cast)
    assert [message.payload["record_id"] for message in received] == list(range(51, 151))
    first = received[0]
    assert (first.depth, first.payload["mine"], first.payload["after"][notes.column_ids["Amount"]]) == (1, "100%", 51)
    run = cast.owner.get(run_url(cast, response)).json()
    assert (run["delivery_count"], {sent["status"] for sent in run["deliveries"]}) == (100, {"delivered"})


def test_what_a_watch_did_is_for_the_tables_managers(cast, notes, handler):
    watch(notes, "insert", None, handler)
    url = run_url(cast, notes.write({}, by=cast.member))
    assert [person.get(url).json()["delivery_count"] for person in (cast.member, cast.owner)] == [0, 1]


def test_a_watch_sees_a_programs_net_changes(cast, shop, handler):
    watch(shop.orders, "update", None, handler)
    watch(shop.products, "update", "$row.Stock < 8 and $old.Stock >= 8", handler)
    for _ in range(3):
        shop.order(cast.owner, S1=2)
    (sent,) = Delivery.objects.filter(handler=handler)
    assert sent.payload["after"][shop.products.column_ids["Stock"]] == 6


def test_nothing_is_sent_for_what_did_not_happen(cast, notes, handler):
    notes.add({"Title": "a"})
    watch_id = watch(notes, "update", None, handler)
    watch(notes, "insert", None, handler)
    notes.bulk([{"Title": "b"}, {"Title": "a"}])
    notes.patch(1, {"Title": "a"})
    notes.gate(approver_ids=[cast.member.id], on=["insert"])
    notes.write({"Title": "waits"})
    with schema_change(cast.owner.access, [notes.id]):
        remove_watch(watch_id)
    notes.patch(1, {"Title": "unwatched"})
    with transaction.atomic():
        queueing.send(cast.room.id, handler, {})
        transaction.set_rollback(True)
    assert not Delivery.objects.filter(handler=handler).exists()


def test_a_message_is_retried_later_under_one_id_until_its_attempts_run_out(cast, handler):
    attempts, reasons = [], []

    async def refuse(message):
        attempts.append((message.id, message.attempt))
        raise Retry("It answered 500.")

    on_delivery(handler, refuse, attempts=2, gave_up=lambda message, reason: reasons.append(reason))
    message_id = queueing.send(cast.room.id, handler, {})
    deliver(cast)
    assert attempts == [(message_id, 1)]
    for _ in range(2):
        fall_due(handler)
        deliver(cast)
    assert (attempts[1:], reasons) == ([(message_id, 2)], ["It answered 500."])


@pytest.mark.parametrize(
    ("error", "status", "result"),
    [
        (GiveUp("Gone."), "failed", "Gone."),
        (FORBIDDEN("Not yours."), "failed", "Not yours."),
        (KeyError("a secret"), "pending", "An internal error stopped this delivery."),
    ],
)
def test_what_a_handler_raises_decides_the_outcome(cast, handler, error, status, result):
    def fail(message):
        raise error

    on_delivery(handler, fail)
    queueing.send(cast.room.id, handler, {})
    deliver(cast)
    assert Delivery.objects.filter(handler=handler).values_list("status", "result").get() == (status, result)


def test_a_claimed_message_is_left_alone_until_its_lease_ends(cast, handler):
    received = []
    on_delivery(handler, received.append)
    queueing.send(cast.room.id, handler, {})
    (abandoned,) = claims.claim(cast.room.id, claims.Lane(handler), 32)
    deliver(cast)
    assert received == []
    fall_due(handler)
    deliver(cast)
    assert [(message.id, message.attempt) for message in received] == [(abandoned.id, 2)]


def test_competing_workers_never_claim_the_same_message(cast, notes, handler):
    watch(notes, "insert", None, handler)
    notes.bulk([{}] * 200)
    batches = at_once([lambda: claims.claim(cast.room.id, claims.Lane(handler), 32)] * 10)
    assert sorted(message.payload["record_id"] for batch in batches for message in batch) == list(range(1, 201))


def test_a_slow_message_keeps_its_claim_and_holds_up_no_other_in_its_lane(cast, handler, monkeypatch):
    monkeypatch.setattr(renewal, "RENEW_SECONDS", 0.05)
    slow, others = queueing.send(cast.room.id, handler, {}), Delivery.objects.filter(handler=handler, payload={"n": 1})
    Delivery.objects.bulk_create(Delivery(room_id=cast.room.id, handler=handler, payload={"n": 1}) for _ in range(80))

    def lease_end():
        return Delivery.objects.get(id=slow).due_at

    def outlast_the_others():
        first = lease_end()
        wait_for(lambda: lease_end() > first and not others.filter(status="pending").exists())

    async def receive(message):
        if message.id == slow:
            await in_database(outlast_the_others)

    on_delivery(handler, receive)
    deliver(cast)
    assert set(Delivery.objects.filter(handler=handler).values_list("status", "attempts")) == {("delivered", 1)}


def test_renewing_claims_passes_by_those_that_are_locked_or_lost(cast, handler):
    for _ in range(3):
        queueing.send(cast.room.id, handler, {})
    kept, locked, lost = claims.claim(cast.room.id, claims.Lane(handler), 3)
    Delivery.objects.filter(id=lost.id).update(attempts=2)
    fall_due(handler)
    with transaction.atomic():
        Delivery.objects.select_for_update().get(id=locked.id)
        at_once([lambda: claims.renew([kept, locked, lost])])
    assert [each.id for each in Delivery.objects.filter(handler=handler, due_at__gt=Now())] == [kept.id]
