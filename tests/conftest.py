import pytest
from hypothesis import HealthCheck, settings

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


@pytest.fixture(scope="session")
def django_db_setup():
    """pytest-django's test database is not used: `services` runs a server for this process alone."""


@pytest.fixture(scope="session", autouse=True)
def services(django_db_blocker):
    """Tests commit for real and are kept apart by company, as users are."""
    with django_db_blocker.unblock(), database_and_valkey():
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
