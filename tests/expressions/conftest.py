import pytest

from chatrooms.expressions.helpers import INSTALL_SQL
from tests.expressions.world import World, query
from tests.support.cast import Cast


@pytest.fixture(scope="package")
def world(services):
    query(INSTALL_SQL, None)
    return World(Cast())
