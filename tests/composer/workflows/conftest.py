import pytest

from tests.composer.workflows.shop import Shop
from tests.support.workflows import Chat


@pytest.fixture
def chat(cast, server, worker):
    client = Chat(cast.owner, server)
    yield client
    client.http.close()


@pytest.fixture
def shop(cast, chat):
    return Shop(cast, chat)
