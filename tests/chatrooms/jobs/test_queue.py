import pytest
import redis
from redis.client import Pipeline

from chatrooms.jobs.health import forget_dead_workers
from chatrooms.jobs.queue import enqueue


def test_a_job_is_not_queued_again_when_the_answer_is_lost(monkeypatch):
    sent, send = [], Pipeline._execute_transaction

    def send_and_lose_the_answer(*arguments):
        sent.append(send(*arguments))
        raise redis.ConnectionError

    monkeypatch.setattr(Pipeline, "_execute_transaction", send_and_lose_the_answer)
    with pytest.raises(redis.ConnectionError):
        enqueue(forget_dead_workers)
    assert len(sent) == 1
