import pytest

from tests.access.sales import Sales


@pytest.fixture
def sales(cast):
    return Sales(cast)
