import pytest

from chatrooms.tables.writes.hooks import REPLAYERS
from tests.support.tables import Sheet, column
from tests.support.writing import Shop


@pytest.fixture
def shop(cast, monkeypatch):
    shop = Shop(cast)
    monkeypatch.setitem(REPLAYERS, "command", shop.place_order.call)
    return shop


@pytest.fixture
def notes(cast):
    columns = [column("Title", unique=True), column("Amount", "decimal"), column("No", "autonumber", prefix="N-")]
    return Sheet(cast, "Notes", columns, member_access="write")
