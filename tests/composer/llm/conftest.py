import uuid

import pytest

from composer.llm.calls import errors
from composer.llm.models import JobPin


@pytest.fixture
def spec():
    """A catalog entry with a name of its own. Pins belong to the whole installation, so none is left behind."""
    yield {"name": f"model-{uuid.uuid4().hex[:8]}", "provider": "openai", "model": "gpt", "api_key": "sk-marker"}
    JobPin.objects.all().delete()


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    for name in "PAUSES", "OVERLOAD_PAUSES":
        monkeypatch.setattr(errors, name, [pause / 1000 for pause in getattr(errors, name)])
