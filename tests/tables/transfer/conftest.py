import pytest

from tests.tables.transfer.desk import Desk


@pytest.fixture
def desk(cast):
    return Desk(cast)
