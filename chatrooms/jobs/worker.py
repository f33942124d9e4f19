"""The worker: takes RQ jobs as they come and runs hundreds at once.

RQ's own workers run one job at a time and cannot interrupt a thread. Our jobs mostly wait on a
model or a webhook, so coroutines share one event loop and plain functions a few threads.
"""

import asyncio
import inspect
import logging
import signal
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from redis import RedisError
from rq.job import Job, JobStatus
from rq.results import Result
from rq.utils import as_text

from chatrooms.core.errors.exceptions import OUTAGES
from chatrooms.core.storage.database import run_on
from chatrooms.jobs import health, sweeps
from chatrooms.jobs.leases import LeaseLost
from chatrooms.jobs.loops import keep_doing
from chatrooms.jobs.queue import JobFunction, job_queue
from chatrooms.jobs.renewal import start_renewals
from chatrooms.jobs.shares import jobs_standing_aside
from chatrooms.jobs.timers import fire_timers

logger = logging.getLogger(__name__)

FAILED_JOB_SECONDS = 7 * 24 * 3600
LONGEST_SWEEP_PAUSE = 30
CLEANUP_SECONDS = 5
# A busy loop gets round to the queue only now and then, so it takes several jobs when they are there.
JOBS_AT_A_TIME = 50
FULL_PAUSE_SECONDS = 0.01


class Worker:
    def __init__(self, *, capacity: int, threads: int, drain_seconds: float) -> None:
        self._capacity = capacity
        self._drain_seconds = drain_seconds
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="job")
        self._sweep_threads = ThreadPoolExecutor(3, thread_name_prefix="sweep")
        self._queue_thread = ThreadPoolExecutor(1, thread_name_prefix="queue")
        self._running: set[asyncio.Task[None]] = set()
        self._stopping = asyncio.Event()

    async def run(self) -> None:
        for stop_signal in signal.SIGTERM, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(stop_signal, self._stopping.set)
        start_renewals()
        heartbeat = health.Heartbeat()
        duties = [
            keep_doing(self._take_jobs),
            keep_doing(partial(asyncio.to_thread, heartbeat.beat), health.BEAT_SECONDS),
            keep_doing(fire_timers),
            *(
                keep_doing(partial(self._sweep, sweep), min(sweep.seconds, LONGEST_SWEEP_PAUSE))
                for sweep in sweeps.registered
            ),
        ]
        tasks = [asyncio.create_task(duty) for duty in duties]
        logger.info("Worker started")
        await self._stopping.wait()
        for task in tasks:
            task.cancel()
        with suppress(RedisError):
            await asyncio.to_thread(heartbeat.stop)
        await self._drain()

    async def _drain(self) -> None:
        """Let running jobs finish for a while, then cancel the rest so that they hand over."""
        logger.info("Worker stopping, with %d jobs running", len(self._running))
        if self._running:
            await asyncio.wait(self._running, timeout=self._drain_seconds)
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=CLEANUP_SECONDS)

    async def _take_jobs(self) -> None:
        vacancies = self._capacity - len(self._running) + len(jobs_standing_aside)
        if vacancies <= 0:
            await asyncio.sleep(FULL_PAUSE_SECONDS)
            return
        taking = self._queue_thread.submit(_next_jobs, min(vacancies, JOBS_AT_A_TIME))
        try:
            jobs = await asyncio.wrap_future(taking)
        except asyncio.CancelledError:
            # The thread is still waiting, and what it gets belongs to the next worker.
            taking.add_done_callback(_put_back)
            raise
        for job in jobs:
            task = asyncio.create_task(self._perform(job))
            self._running.add(task)
            task.add_done_callback(self._running.discard)

    async def _perform(self, job: Job) -> None:
        try:
            await _call(self._threads, job.func, *job.args)
        except LeaseLost as lost:
            logger.info("The job %s stopped: it lost the lease %s", job.description, lost)
        except OUTAGES as error:
            logger.warning("An outage cut the job %s short", job.description, exc_info=error)
        except Exception as error:
            logger.exception("The job %s failed", job.description)
            with suppress(RedisError):
                await asyncio.to_thread(_record_failure, job, error)

    async def _sweep(self, sweep: sweeps.Sweep) -> None:
        if await sweep.claim():
            await _call(self._sweep_threads, sweep.function)


async def _call(threads: ThreadPoolExecutor, function: JobFunction, *arguments: Any) -> None:
    if inspect.iscoroutinefunction(function):
        await function(*arguments)
    else:
        await run_on(threads, function, *arguments)


def _next_jobs(most: int) -> list[Job]:
    queue = job_queue()
    popped: Any = queue.connection.blmpop(1, 1, queue.key, direction="LEFT", count=most)
    if popped is None:
        return []
    jobs = [job for job in Job.fetch_many(map(as_text, popped[1]), queue.connection, queue.serializer) if job]
    if jobs:
        queue.connection.delete(*(job.key for job in jobs))
    return jobs


def _put_back(taking: Future[list[Job]]) -> None:
    if not taking.cancelled():
        for job in reversed(taking.result()):
            job_queue().enqueue_job(job, at_front=True)


def _record_failure(job: Job, error: Exception) -> None:
    """Keep a failed job for the queue dashboard, without the error's text, which may quote a record."""
    trace = "".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__
    with job.connection.pipeline() as pipeline:
        job.set_status(JobStatus.FAILED, pipeline=pipeline)
        job.failed_job_registry.add(job, FAILED_JOB_SECONDS, trace, pipeline)
        Result.create_failure(job, FAILED_JOB_SECONDS, trace, pipeline=pipeline)
        pipeline.execute()
