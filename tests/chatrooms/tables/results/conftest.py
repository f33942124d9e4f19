from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.support.tables import column


@pytest.fixture
def orders(sheet):
    sheet("Customers", column("Name")).fill("Name", ["Ada", "Bo"])
    orders = sheet(
        "Orders",
        column("Customer", "link", table="Customers"),
        column("Total", "decimal"),
        column("Taker", "user"),
        column("Note"),
    )
    taker = str(orders.by.id)
    orders.add(*({"Customer": who, "Total": total, "Taker": taker} for who, total in ((1, "1.5"), (1, "2"), (2, "4"))))
    return orders


@pytest.fixture
def meanwhile():
    """Starts a call on a thread and a connection of its own, and gives its future."""

    def closing(call):
        try:
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as threads:
        yield lambda call: threads.submit(closing, call)
