import pytest

from tests.automation.shop import Shop


@pytest.fixture
def shop(cast):
    return Shop(cast)
