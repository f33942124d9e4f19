import uuid

import pytest

from chatrooms.core.storage.redis import redis


class Trace:
    """What the sample jobs have written, by first word."""

    def __init__(self):
        self.key = f"trace:{uuid.uuid4()}"

    def __call__(self):
        return [line.decode().split()[0] for line in redis().lrange(self.key, 0, -1)]


@pytest.fixture
def trace():
    return Trace()


@pytest.fixture
def key():
    return f"test:{uuid.uuid4()}"
