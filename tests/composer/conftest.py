import pytest

from composer.turns import starting
from tests.support.composer import Chat, Socket, make_shop


@pytest.fixture
def chat(cast, model, worker):
    return Chat(cast.owner, model)


@pytest.fixture
def shop(cast):
    return make_shop(cast)


@pytest.fixture
def held_jobs(monkeypatch):
    """Turns stay here, as coroutine functions, for a test that runs them under its own limits or never."""
    jobs = []
    monkeypatch.setattr(starting, "enqueue", lambda function, *arguments: jobs.append(lambda: function(*arguments)))
    return jobs


@pytest.fixture
def dial():
    sockets = []

    def open_socket(server, **options):
        sockets.append(Socket(server, **options))
        return sockets[-1]

    yield open_socket
    for socket in sockets:
        socket.connection.close()
