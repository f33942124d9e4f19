import pytest

from tests.commands.automation.endpoints.clinic import Clinic


@pytest.fixture
def clinic(cast):
    return Clinic(cast)
