import pytest

from tests.support.assistant import Assistant, TeaShop


@pytest.fixture
def shop(cast):
    return TeaShop(cast)


@pytest.fixture
def owner(cast, model, worker):
    return Assistant(cast.owner, model)


@pytest.fixture
def rep(cast, model, worker):
    return Assistant(cast.member, model)
