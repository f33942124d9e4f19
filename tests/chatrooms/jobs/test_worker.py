"""The real worker process."""

import time
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from chatrooms.core.storage.redis import redis
from chatrooms.jobs import leases
from chatrooms.jobs.health import worker_alive, worker_pids
from chatrooms.jobs.models import LeaseRow, Timer
from chatrooms.jobs.queue import enqueue, enqueue_on_commit, job_queue
from chatrooms.jobs.timers import cancel_timer, set_timer
from tests.chatrooms.jobs import sample_jobs
from tests.support.environment import POSTGRES, VALKEY
from tests.support.program import wait_for
from tests.support.services import Worker


def start_waiting(trace, key, seconds=100):
    enqueue(sample_jobs.wait_under_lease, trace.key, key, leases.acquire(key).fence, seconds)


def soon(seconds=0.3):
    return timezone.now() + timedelta(seconds=seconds)


@pytest.fixture
def second_worker():
    process = Worker()
    process.command += ["--drain-seconds", "2"]
    process.start()
    yield process
    process.kill()


def test_hundreds_of_jobs_wait_at_once_without_a_connection_each(worker, trace, key):
    for n in range(300):
        start_waiting(trace, f"{key}:{n}")
    wait_for(lambda: len(trace()) == 300)
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
        assert cursor.fetchone()[0] < 60
    for n in range(300):
        leases.cancel(f"{key}:{n}")
    wait_for(lambda: trace() == ["started"] * 300 + ["lost"] * 300)


def test_a_job_enqueued_in_a_rolled_back_transaction_never_runs(worker, trace):
    with transaction.atomic():
        enqueue_on_commit(sample_jobs.note, trace.key, "dropped")
        transaction.set_rollback(True)
    with transaction.atomic():
        enqueue_on_commit(sample_jobs.note, trace.key, "kept")
    assert wait_for(trace) == ["kept"]


def test_a_failed_job_is_kept_for_the_dashboard_and_its_arguments_are_not_logged(worker):
    failed = job_queue().failed_job_registry
    before = set(failed.get_job_ids())
    enqueue(sample_jobs.explode, "marker-argument")
    [job_id] = wait_for(lambda: set(failed.get_job_ids()) - before)
    assert job_queue().fetch_job(job_id).latest_result().exc_string.endswith("RuntimeError")
    assert "marker-argument" not in worker.log.read_text()


def test_a_killed_workers_lease_is_removed_by_another_which_keeps_its_own(_worker, second_worker, trace, key):
    _worker.stop()
    start_waiting(trace, f"{key}:dead")
    wait_for(trace)
    second_worker.kill()
    _worker.start()
    start_waiting(trace, f"{key}:alive")
    assert LeaseRow.objects.get(key=f"{key}:dead").expires_at < soon(15)
    wait_for(lambda: not LeaseRow.objects.filter(key=f"{key}:dead").exists())
    assert leases.cancel(f"{key}:alive")


def test_timers_fire_once_and_not_early_under_two_workers(worker, second_worker, trace, key):
    due = soon(1)
    with transaction.atomic():
        for n in range(50):
            set_timer(f"{key}:{n}", due, sample_jobs.note, trace.key, str(n))
    wait_for(trace)
    assert timezone.now() >= due
    wait_for(lambda: not Timer.objects.filter(key__startswith=key).exists())
    assert sorted(map(int, trace())) == list(range(50))


def test_a_timer_can_be_replaced_or_cancelled(worker, trace, key):
    with transaction.atomic():
        set_timer(key, soon(0), sample_jobs.note, trace.key, "replaced")
        set_timer(key, soon(), sample_jobs.note, trace.key, "kept")
        set_timer(f"{key}:other", soon(0), sample_jobs.note, trace.key, "cancelled")
        cancel_timer(f"{key}:other")
    assert wait_for(trace) == ["kept"]


def test_a_timer_that_fails_is_put_off_and_tried_again(worker, trace, key):
    due = soon(0)
    set_timer(key, due, sample_jobs.fail_once, trace.key)
    wait_for(lambda: Timer.objects.filter(key=key, due_at__gt=due).update(due_at=due))
    wait_for(lambda: not Timer.objects.filter(key=key).exists())
    assert trace() == ["tried", "tried"]


def test_sigterm_lets_short_jobs_finish_and_hands_long_ones_over(_worker, second_worker, trace, key):
    _worker.stop()
    start_waiting(trace, f"{key}:long")
    start_waiting(trace, f"{key}:short", 0.5)
    wait_for(lambda: len(trace()) >= 2)
    second_worker.stop()
    assert (second_worker.child.returncode, trace()) == (0, ["started", "started", "finished"])
    assert second_worker.child.pid not in worker_pids()
    assert leases.recover(f"{key}:long")


def test_a_worker_goes_on_after_valkey_is_emptied_and_restarted(worker, trace, key):
    start_waiting(trace, key)
    wait_for(trace)
    redis().flushall()
    wait_for(worker_alive)
    VALKEY.kill()
    assert not worker_alive()
    VALKEY.start()
    wait_for(worker_alive)
    assert leases.cancel(key)
    enqueue(sample_jobs.note, trace.key, "after")
    wait_for(lambda: sorted(trace()) == ["after", "lost"])


def test_a_job_runs_after_postgresql_restarts(worker, trace, key):
    for n in range(40):
        start_waiting(trace, f"{key}:{n}", 0)
    start_waiting(trace, key)
    wait_for(lambda: len(trace()) == 81)
    pid = worker.child.pid
    connection.close()
    connection.close_pool()
    POSTGRES.stop()
    time.sleep(0.5)
    POSTGRES.start()
    enqueue(sample_jobs.note_from_database, trace.key)
    wait_for(lambda: trace()[-1] == "queried")
    assert worker_pids() == [pid]
    assert leases.cancel(key)
