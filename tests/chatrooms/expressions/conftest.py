import pytest

from tests.chatrooms.expressions.world import World
from tests.support.cast import Cast


@pytest.fixture(scope="package")
def world(services):
    return World(Cast())
