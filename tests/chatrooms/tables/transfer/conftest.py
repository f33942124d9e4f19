import pytest

from tests.chatrooms.tables.transfer.desk import Desk


@pytest.fixture
def desk(cast):
    return Desk(cast)
