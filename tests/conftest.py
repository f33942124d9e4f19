import gc
from unittest import mock

import pytest
from django.test.client import ClientHandler
from django.utils import translation
from hypothesis import HealthCheck, settings

from chatrooms.core.startup import collect_garbage_rarely
from config.serving.routes import route_of
from tests.support.cast import Cast
from tests.support.environment import DIRECTORY
from tests.support.program import PROJECT
from tests.support.services import Server, Worker, database_and_valkey

pytest_plugins = [
    "tests.support.tables",
    "tests.support.browser",
    "tests.support.loopback",
    "tests.support.mail",
    "tests.support.model",
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
collect_garbage_rarely()


def pytest_collection_finish():
    """As in a web process, the collector need not rescan the code that is now loaded."""
    gc.freeze()


@pytest.fixture(scope="session")
def django_db_setup():
    """pytest-django's test database is not used: `services` runs a server for this process alone."""


@pytest.fixture(scope="session", autouse=True)
def services(django_db_blocker):
    """Tests commit for real and are kept apart by company, as users are."""
    with django_db_blocker.unblock(), database_and_valkey():
        yield


@pytest.fixture(autouse=True)
def default_language():
    """Django's test client leaves the language of its last request active."""
    translation.deactivate()


@pytest.fixture(scope="session", autouse=True)
def remembered_routes():
    """Django's test client finds views as our server does. Searching the URL map is a fifth of a refused request."""
    search = ClientHandler.resolve_request

    def resolve_request(handler, request):
        request.resolver_match = route_of(request.path_info).match
        return request.resolver_match or search(handler, request)

    with mock.patch.object(ClientHandler, "resolve_request", resolve_request):
        yield


@pytest.fixture
def cast():
    return Cast()


@pytest.fixture(scope="session")
def _server(services):
    process = Server()
    yield process
    process.kill()


@pytest.fixture(scope="session")
def _worker(services):
    process = Worker()
    yield process
    process.kill()


@pytest.fixture
def server(_server):
    return _server.ensure_running()


@pytest.fixture
def worker(_worker):
    return _worker.ensure_running()


@pytest.fixture(scope="session")
def shared_data():
    folder = PROJECT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public sample data is not part of the project, and is not beside this checkout")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        for log in (DIRECTORY / "web.log", DIRECTORY / "worker.log"):
            if log.exists():
                report.sections.append((log.name, log.read_text(errors="replace")[-6000:]))
    return report
