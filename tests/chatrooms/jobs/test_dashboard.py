"""What django-rq's pages show of the real worker and its jobs."""

import pytest
from django.test import Client
from rq import Worker

from chatrooms.core.storage.redis import redis
from chatrooms.jobs.health import forget_dead_workers
from chatrooms.jobs.queue import enqueue, job_queue
from tests.chatrooms.jobs import sample_jobs
from tests.support.program import wait_for

LISTS = {"queued": "", "started": "started/", "finished": "finished/", "failed": "failed/"}
NAME = "sample_jobs.wait_for_word"


class Dashboard:
    def __init__(self, user):
        self.client = Client()
        self.client.force_login(user)

    def page(self, path):
        response = self.client.get(f"/admin/django_rq/dashboard/{path}")
        assert response.status_code == 200
        assert "record-value" not in response.text
        return response

    def lists_with(self, job):
        return [name for name, path in LISTS.items() if job.id in self.page(f"queues/0/{path}").text]

    def wait_until_only_in(self, name, job):
        wait_for(lambda: self.lists_with(job) == [name])
        detail = self.page(f"queues/0/{job.id}/")
        assert NAME in detail.text
        return detail.context["job"]


@pytest.fixture
def dashboard(cast):
    return Dashboard(cast.root.user)


def waiting_job(trace):
    enqueue(sample_jobs.wait_for_word, trace.key)
    for key in redis().scan_iter("rq:job:*", count=10_000, _type="hash"):
        job = job_queue().fetch_job(key.decode().removeprefix("rq:job:"))
        if job and list(job.args) == [trace.key]:
            return job
    raise AssertionError("The job is not in Redis.")


def test_a_job_is_shown_queued_then_started_on_its_worker_then_finished(_worker, dashboard, trace):
    _worker.stop()
    try:
        job = waiting_job(trace)
        assert dashboard.wait_until_only_in("queued", job).get_status() == "queued"
    finally:
        _worker.start()
    started = dashboard.wait_until_only_in("started", job)
    [entry] = dashboard.page("workers/0/").context["workers"]
    assert (entry.pid, entry.name, entry.get_state()) == (_worker.child.pid, started.worker_name, "busy")
    assert job.id in dashboard.page(f"workers/0/{entry.key}/").text
    redis().set(f"{trace.key}:word", "end")
    finished = dashboard.wait_until_only_in("finished", job)
    assert (finished.get_status(), finished.return_value()) == ("finished", None)
    assert finished.enqueued_at < finished.started_at < finished.ended_at
    details = dashboard.page(f"workers/0/{entry.key}/")
    assert job.id not in details.text
    assert details.context["worker"].successful_job_count > entry.successful_job_count


def test_a_failure_is_shown_without_its_text_and_can_be_queued_again(worker, dashboard, trace):
    redis().set(f"{trace.key}:word", "fail")
    job = waiting_job(trace)
    result = dashboard.wait_until_only_in("failed", job).latest_result()
    assert "ValueError" in dashboard.page(f"queues/0/{job.id}/results/{result.id}/").text
    assert Worker.find_by_key(f"rq:worker:{result.worker_name}", job.connection).failed_job_count
    redis().set(f"{trace.key}:word", "end")
    dashboard.client.post(f"/admin/django_rq/dashboard/queues/0/{job.id}/requeue/")
    dashboard.wait_until_only_in("finished", job)
    assert trace() == ["started", "started"]


def test_the_stop_button_stops_a_job(worker, dashboard, trace):
    job = waiting_job(trace)
    name = dashboard.wait_until_only_in("started", job).worker_name
    wait_for(lambda: redis().pubsub_numsub(f"rq:pubsub:{name}")[0][1])
    dashboard.client.post(f"/admin/django_rq/dashboard/queues/0/{job.id}/stop/")
    assert dashboard.wait_until_only_in("failed", job).get_status() == "stopped"


def test_a_killed_workers_job_is_shown_failed_once_it_has_been_silent(_worker, worker, dashboard, trace):
    job = waiting_job(trace)
    dashboard.wait_until_only_in("started", job)
    _worker.kill()
    try:
        [execution] = job.get_executions()
        assert redis().zadd(job.started_job_registry.key, {execution.composite_key: 1}, xx=True, ch=True)
        redis().delete(f"rq:worker:{execution.worker_name}")
        forget_dead_workers()
        assert dashboard.lists_with(job) == ["failed"]
    finally:
        _worker.start()
