import pytest

from tests.chatrooms.tables.queries.store import Store
from tests.support.cast import Cast


@pytest.fixture(scope="package")
def store(services):
    """For tests that change nothing."""
    return Store(Cast())
