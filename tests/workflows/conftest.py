import pytest

from tests.support.workflows import Chat
from tests.workflows.shop import Shop


@pytest.fixture
def chat(cast, server, worker):
    client = Chat(cast.owner, server)
    yield client
    client.http.close()


@pytest.fixture
def shop(cast, chat):
    return Shop(cast, chat)
