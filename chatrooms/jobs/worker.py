"""The worker: an RQ worker that runs hundreds of jobs at once.

RQ's own loop runs one job at a time. Our jobs mostly wait on a model or a webhook, so coroutines share one event
loop and plain functions a few threads.
"""

import asyncio
import inspect
import logging
import os
import signal
import socket
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import django_rq
import uvloop
from redis import RedisError
from rq import Queue, SimpleWorker, worker_registration
from rq.command import parse_payload
from rq.job import Job, JobStatus
from rq.utils import as_text, now

from chatrooms.core.errors.exceptions import OUTAGES
from chatrooms.core.fairness import jobs_standing_aside
from chatrooms.core.storage.database import run_on
from chatrooms.jobs import sweeps
from chatrooms.jobs.leases import LeaseLost
from chatrooms.jobs.loops import keep_doing
from chatrooms.jobs.queue import JobFunction, function_named, job_queue
from chatrooms.jobs.registries import FAILED_JOB_SECONDS, JobReporter
from chatrooms.jobs.renewal import start_renewals
from chatrooms.jobs.timers import fire_timers

logger = logging.getLogger(__name__)

BEAT_SECONDS = 2
SILENCE_SECONDS = 10
# The jobs that start or end within this time are reported together.
REPORT_SECONDS = 0.1
LONGEST_SWEEP_PAUSE = 30
CLEANUP_SECONDS = 5
# A busy loop gets round to the queue only now and then, so it takes several jobs when they are there.
JOBS_AT_A_TIME = 50
FULL_PAUSE_SECONDS = 0.01


class Worker(SimpleWorker):
    def __init__(self, *, capacity: int, threads: int, drain_seconds: float) -> None:
        queue = job_queue()
        # RQ lengthens the socket timeout of the connection it is given, so it gets its own. Preparing needs Redis.
        super().__init__(
            [queue],
            connection=django_rq.get_connection(),
            serializer=queue.serializer,
            worker_ttl=SILENCE_SECONDS,
            prepare_for_work=False,
        )
        self.hostname, self.pid, self.birth_date = socket.gethostname(), os.getpid(), now()
        self._reporter = JobReporter(self)
        self._report_thread = ThreadPoolExecutor(1, thread_name_prefix="report")
        self._capacity = capacity
        self._drain_seconds = drain_seconds
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="job")
        self._sweep_threads = ThreadPoolExecutor(3, thread_name_prefix="sweep")
        self._queue_thread = ThreadPoolExecutor(1, thread_name_prefix="queue")
        self._running: dict[asyncio.Task[None], Job] = {}
        self._stopping = asyncio.Event()

    def work(self, *_: Any, **__: Any) -> bool:
        uvloop.run(self._work())
        return True

    async def _work(self) -> None:
        self._loop = asyncio.get_running_loop()
        for stop_signal in signal.SIGTERM, signal.SIGINT:
            self._loop.add_signal_handler(stop_signal, self._stopping.set)
        start_renewals()
        reporting = asyncio.create_task(keep_doing(self._report, REPORT_SECONDS))
        duties = [
            keep_doing(self._take_jobs),
            keep_doing(partial(self._tell_redis, self._beat), BEAT_SECONDS),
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
            await self._tell_redis(self.register_death)
        await self._drain()
        reporting.cancel()
        with suppress(RedisError):
            await self._report()

    async def _tell_redis(self, tell: Callable[[], None]) -> None:
        """On one thread, so that reports keep their order."""
        await self._loop.run_in_executor(self._report_thread, tell)

    async def _report(self) -> None:
        if self._reporter.has_news():
            await self._tell_redis(self._reporter.send)

    def _beat(self) -> None:
        """Register each time, since Redis may have been emptied."""
        with self.connection.pipeline() as pipeline:
            self.heartbeat(SILENCE_SECONDS, pipeline)
            pipeline.hset(self.key, mapping=self.serialize())
            self._reporter.add_state(pipeline)
            worker_registration.register(self, pipeline)
            pipeline.execute()
        if self.pubsub_thread is None:
            self.subscribe()

    def handle_payload(self, message: dict[str, Any]) -> None:
        """Commands from the dashboard, on RQ's thread for them."""
        payload = parse_payload(message)
        if payload["command"] == "stop-job":
            self._loop.call_soon_threadsafe(self._stop_job, payload["job_id"])
        elif payload["command"] == "shutdown":
            self._loop.call_soon_threadsafe(self._stopping.set)

    def _stop_job(self, job_id: str) -> None:
        """A plain function runs to its end, since nothing can interrupt its thread."""
        for task, job in self._running.items():
            if job.id == job_id and inspect.iscoroutinefunction(function_named(job.func_name)):
                task.cancel()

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
            self.execute_job(job, self.queues[0])

    def execute_job(self, job: Job, queue: Queue) -> None:
        """Starts the job, and does not wait for it."""
        task = asyncio.create_task(self._perform(job))
        self._running[task] = job
        task.add_done_callback(self._running.pop)

    async def _perform(self, job: Job) -> None:
        self._reporter.started(job)
        try:
            await _call(self._threads, function_named(job.func_name), *job.args)
        except asyncio.CancelledError as error:
            self._reporter.ended(job, JobStatus.STOPPED, _trace(error))
            raise
        except LeaseLost as lost:
            logger.info("The job %s stopped: it lost the lease %s", job.description, lost)
            self._reporter.ended(job, JobStatus.FINISHED)
        except Exception as error:
            if isinstance(error, OUTAGES):
                logger.warning("An outage cut the job %s short", job.description, exc_info=error)
            else:
                logger.exception("The job %s failed", job.description)
            self._reporter.ended(job, JobStatus.FAILED, _trace(error))
        else:
            self._reporter.ended(job, JobStatus.FINISHED)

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
    with queue.connection.pipeline() as pipeline:
        # Otherwise a job would stay in Redis for ever if this worker died before reporting it.
        for job in jobs:
            pipeline.expire(job.key, FAILED_JOB_SECONDS)
        pipeline.execute()
    return jobs


def _put_back(taking: Future[list[Job]]) -> None:
    if not taking.cancelled():
        for job in reversed(taking.result()):
            job_queue().enqueue_job(job, at_front=True)


def _trace(error: BaseException) -> str:
    """For the dashboard, without the error's text, which may quote a record."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__
