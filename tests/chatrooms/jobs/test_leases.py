import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from chatrooms.core.storage.database import in_database
from chatrooms.jobs import leases, renewal
from chatrooms.jobs.leases import LeaseLost, acquire, cancel, current, hold, recover
from chatrooms.jobs.models import LeaseRow


def in_thread(function, *arguments):
    def call():
        try:
            return function(*arguments)
        finally:
            connection.close()

    return ThreadPoolExecutor(1).submit(call)


@pytest.fixture
def lost(key, monkeypatch):
    seen = []
    monkeypatch.setitem(leases._loss_handlers, key, seen.append)
    return seen


def test_one_of_many_gets_the_lease(key):
    attempts = [in_thread(acquire, key, str(n)) for n in range(8)]
    [winner] = [lease for attempt in attempts if (lease := attempt.result())]
    assert current(key) == winner


def test_a_released_key_is_free_and_its_old_fence_is_dead(key):
    old = acquire(key)
    old.release()
    new = acquire(key)
    old.release()
    assert new.fence > old.fence
    assert current(key) == new
    with pytest.raises(LeaseLost):
        old.check()


def test_an_expired_lease_is_reported_once_and_can_be_taken(key, lost):
    with transaction.atomic():
        old = acquire(key, "first")
        assert not recover(key)
        leases._abandon(old)
        assert current(key) is None
        assert acquire(key, "second").holder == "second"
    assert not recover(key)
    assert lost == [old]


def test_cancelling_waits_for_the_write_under_way_but_renewing_does_not(key):
    lease = acquire(key)
    with transaction.atomic():
        lease.check()
        assert in_thread(renewal.renew, [lease.fence]).result(5) == {lease.fence}
        cancelling = in_thread(cancel, key)
        with pytest.raises(TimeoutError):
            cancelling.result(0.3)
        lease.check()
    assert cancelling.result(5) == lease
    with pytest.raises(LeaseLost):
        lease.check()


def test_a_cancelled_lease_cannot_be_held(key):
    lease = acquire(key)
    cancel(key)

    async def job():
        async with hold(lease):
            pytest.fail("the body ran")

    with pytest.raises(LeaseLost):
        asyncio.run(job())


def test_a_holder_notices_a_loss_that_nobody_announced(key, monkeypatch):
    monkeypatch.setattr(renewal, "RENEW_SECONDS", 0.05)

    async def job(lease):
        async with hold(lease):
            await in_database(LeaseRow.objects.filter(key=key).delete)
            await asyncio.sleep(20)

    with pytest.raises(LeaseLost):
        asyncio.run(job(acquire(key)))


def test_a_holder_is_renewed_and_may_go_on_after_releasing(key, monkeypatch):
    monkeypatch.setattr(renewal, "RENEW_SECONDS", 0.02)
    row = LeaseRow.objects.filter(key=key)
    soon = timezone.now() + timedelta(seconds=5)

    async def job(lease):
        async with asyncio.timeout(10), hold(lease):
            await in_database(lambda: row.update(expires_at=soon))
            while await in_database(row.filter(expires_at=soon).exists):
                await asyncio.sleep(0.02)
            await in_database(lease.release)
            await asyncio.sleep(0.2)
        return "finished"

    assert asyncio.run(job(acquire(key))) == "finished"


@pytest.mark.parametrize(
    ("error", "handed_over"),
    [(TimeoutError, False), (OperationalError, True), (asyncio.CancelledError, True)],
)
def test_only_a_shutdown_or_an_outage_hands_the_work_over(key, error, handed_over, monkeypatch):
    abandoned = threading.Event()
    abandon = leases._abandon
    monkeypatch.setattr(leases, "_abandon", lambda lease: (abandon(lease), abandoned.set()))

    async def job(lease):
        async with hold(lease):
            raise error

    with pytest.raises(error):
        asyncio.run(job(acquire(key)))
    assert (abandoned.is_set(), current(key)) == (handed_over, None)


def test_a_release_that_was_rolled_back_is_made_again_on_the_way_out(key):
    @transaction.atomic
    def fail_after_releasing(lease):
        lease.release()
        raise ValueError

    async def job(lease):
        async with hold(lease):
            await in_database(fail_after_releasing, lease)

    with pytest.raises(ValueError):
        asyncio.run(job(acquire(key)))
    assert not LeaseRow.objects.filter(key=key).exists()


def test_renewing_a_new_lease_writes_nothing(key):
    lease = acquire(key)
    row = LeaseRow.objects.filter(key=key).values_list("expires_at", flat=True)
    row.update(expires_at=timezone.now() + timedelta(seconds=renewal.LEASE_SECONDS + 5))
    expiry = row.get()
    assert (renewal.renew([lease.fence]), row.get()) == ({lease.fence}, expiry)


def test_a_late_renewal_does_not_revive_an_abandoned_lease(key):
    lease = acquire(key)
    leases._abandon(lease)
    leases.renewal.renew([lease.fence])
    assert current(key) is None
