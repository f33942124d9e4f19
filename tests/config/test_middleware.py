"""Middleware that an operator adds to the settings."""

import pytest

from tests.manual.pages import blocks
from tests.support.program import wait_for
from tests.support.services import Server
from tests.support.workflows import step, workflow


@pytest.fixture(scope="module")
def extended_server(pytestconfig, tmp_path_factory):
    folder, (example,) = tmp_path_factory.mktemp("settings"), blocks("operators/settings.md", "python")
    ours = '"tests.config.operators_middleware.synchronous", "tests.config.operators_middleware.asynchronous"'
    (folder / "operators_settings.py").write_text(example.replace('"company.middleware.AuditMiddleware"', ours))
    server = Server(
        DJANGO_SETTINGS_MODULE="operators_settings",
        PYTHONPATH=f"{folder}:{pytestconfig.rootpath}",
        COMPOSER_SOCKETS_PER_USER="1",
        COMPOSER_PUBLIC_URL="http://localhost",
    )
    server.start()
    yield server
    server.kill()


@pytest.mark.parametrize(
    ("path", "status", "session"),
    [("/private/me", 200, "no session"), ("/api/actors/0/events", 404, "no session"), ("/docs", 200, "session")],
)
def test_it_runs_on_api_routes_streams_and_pages(cast, extended_server, path, status, session):
    response = cast.owner.http(extended_server).get(path)
    assert response.status_code == status
    assert (response.headers["X-Synchronous"], response.headers["X-Asynchronous"]) == (session, "ran")


@pytest.mark.parametrize(
    ("lines", "visitor"),
    [
        ([], "127.0.0.1"),
        (["192.0.2.7"], "192.0.2.7"),
        (["192.0.2.1, 192.0.2.2, 192.0.2.7"], "192.0.2.7"),
        (["192.0.2.1", "192.0.2.7"], "192.0.2.7"),
    ],
)
def test_a_visitors_address_is_the_one_that_the_proxy_added(cast, extended_server, lines, visitor):
    headers = [("X-Forwarded-For", line) for line in lines]
    assert cast.owner.http(extended_server).get("/private/me", headers=headers).headers["X-Visitor"] == visitor


def test_a_stream_behind_it_counts_for_as_long_as_it_is_open(cast, worker, extended_server):
    client = cast.owner.http(extended_server)
    waiting = workflow(step("ask", "human_approval", prompt="Go?"))
    with client.stream("POST", "/api/chat", json={"prompt": "Go", "workflowYamls": [waiting]}) as stream:
        assert stream.status_code == 200
        assert client.get("/api/actors/0/events").status_code == 429
    wait_for(lambda: client.get("/api/actors/0/events").status_code == 404)
