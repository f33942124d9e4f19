import pytest

from tests.support.workflows import Chat


@pytest.fixture
def chat(cast, server, worker):
    client = Chat(cast.owner, server)
    yield client
    client.http.close()
