import pytest

from tests.support.model import ScriptedModel


@pytest.fixture(scope="module")
def scripted():
    """A model for installations that have a database of their own."""
    with ScriptedModel() as server:
        yield server
