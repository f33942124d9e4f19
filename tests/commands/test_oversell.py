from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.in_process import room_of


def test_200_concurrent_orders_for_a_stock_of_50(cast, server):
    room = room_of(cast)
    path = room.open_shop(products=1, stock=50)["execute_path"]
    order = {"inputs": {"customer": "c", "lines": [{"sku": "S1", "qty": 1}]}}
    options = {"base_url": server.url, "headers": cast.member.headers, "timeout": 60, "trust_env": False}
    with httpx.Client(limits=httpx.Limits(max_connections=200), **options) as client, ThreadPoolExecutor(200) as pool:
        responses = list(pool.map(lambda _: client.post(path, json=order), range(200)))
    assert Counter(response.status_code for response in responses) == {200: 50, 409: 150}
    assert {each.json()["detail"]["message"] for each in responses if each.is_error} == {"Only 0 left of S1"}
    assert (len(room.records("Orders")), len(room.records("Order lines"))) == (50, 50)
    assert room.records("Products")[0]["Stock"] == 0
