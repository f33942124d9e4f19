"""Which workers are alive, by RQ's registry."""

from redis import RedisError
from rq import worker_registration
from rq.registry import clean_registries

from chatrooms.core.storage.redis import redis
from chatrooms.jobs.queue import job_queue


def worker_pids() -> list[int]:
    """The process id, on its own host, of each worker that has been heard from lately."""
    pids = (redis().hget(key, "pid") for key in worker_registration.get_keys(connection=redis()))
    return [int(pid) for pid in pids if pid]


def worker_alive() -> bool:
    try:
        return bool(worker_pids())
    except RedisError:
        return False


def forget_dead_workers() -> None:
    """The jobs that they had started are listed as failed."""
    worker_registration.clean_worker_registry(job_queue())
    clean_registries(job_queue())
