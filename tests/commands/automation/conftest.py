import pytest

from tests.commands.automation.shop import Shop


@pytest.fixture
def shop(cast):
    return Shop(cast)
