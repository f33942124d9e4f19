import pytest

from tests.commands.desk import Desk


@pytest.fixture
def desk(cast):
    return Desk(cast)
