"""Says that a worker is alive, in RQ's own registry so that the queue dashboard lists it."""

import os
import socket

import django_rq
from django.utils import timezone
from redis import RedisError
from rq import Worker, worker_registration

from chatrooms.core.storage.redis import redis
from chatrooms.jobs.queue import job_queue

BEAT_SECONDS = 2
SILENCE_SECONDS = 10


def worker_pids() -> list[int]:
    """The process id, on its own host, of each worker that has been heard from lately."""
    pids = (redis().hget(key, "pid") for key in worker_registration.get_keys(connection=redis()))
    return [int(pid) for pid in pids if pid]


def worker_alive() -> bool:
    try:
        return bool(worker_pids())
    except RedisError:
        return False


class Heartbeat:
    def __init__(self) -> None:
        # RQ lengthens the socket timeout of the connection it is given, so it gets its own.
        self._entry = Worker([job_queue()], connection=django_rq.get_connection(), prepare_for_work=False)
        self._entry.hostname, self._entry.pid = socket.gethostname(), os.getpid()
        self._entry.birth_date = timezone.now()

    def beat(self) -> None:
        """Write the whole entry each time, since Redis may have been emptied."""
        self._entry.last_heartbeat = timezone.now()
        with redis().pipeline() as pipeline:
            pipeline.hset(self._entry.key, mapping=self._entry.serialize())
            pipeline.expire(self._entry.key, SILENCE_SECONDS)
            worker_registration.register(self._entry, pipeline)
            pipeline.execute()

    def stop(self) -> None:
        with redis().pipeline() as pipeline:
            pipeline.delete(self._entry.key)
            worker_registration.unregister(self._entry, pipeline)
            pipeline.execute()


def forget_dead_workers() -> None:
    worker_registration.clean_worker_registry(job_queue())
