import pytest

from chatrooms.jobs.http.client import RefusedAddress, parse_url
from tests.bad_input.careless import RAW_JSON, TEXTS


@pytest.fixture(scope="module", autouse=True)
def nothing_careless_is_an_address_that_could_be_contacted():
    for text in [*TEXTS, *(raw.decode(errors="replace").strip('"') for raw in RAW_JSON), "1"]:
        with pytest.raises(RefusedAddress):
            parse_url(text)
