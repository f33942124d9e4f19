"""The parameters of Summarize, filters and drill-down, whose names the sweep of the URL map does not know."""

import json
from random import Random

from chatrooms.tables.charts.addresses import Asked
from tests.bad_input.careless import SHARE, TEXTS
from tests.support.browser import session_client
from tests.support.summaries import MONTH, SALES, Shop, grouped
from tests.support.tables import ok


def test_no_value_is_a_fault_of_ours(cast):
    shop, browser, dice = Shop(cast), session_client(cast.owner), Random(1)
    browser.raise_request_exception = False
    ids = shop.orders.column_ids
    query = grouped("Orders", MONTH | {"Buyer": "$row.Customer", "Qty": "$row.Qty"}, SALES)
    reading = grouped("Orders", {}, {"A": "$input.Placed_from", "B": "$input.Qty_to", "C": "$input.Customer"})
    filters = [{"table": "Orders", "column": name} for name in ids]
    body = {"name": "All", "tiles": [{"query": query}, {"query": reading}], "filters": filters}
    made = ok(cast.owner.post(f"{cast.url}/dashboards", body), 201)
    board, summarize = f"{shop.pages}/dashboards/{made['id']}", f"{shop.pages}/tables/{shop.orders.id}/summarize"
    picked = {"by": ids["Placed"], "total": "sum", "of": ids["Price"]}

    def requests(text):
        for name in ("by", "unit", "by_name", "total", "total_name", "where", "q", "order", "limit"):
            yield summarize, picked | {name: text}
        yield summarize, picked | {"total": f"={text}"}
        for name in (ids["Item"], ids["Customer"], ids["Status"], f"{ids['Placed']}-from", f"{ids['Qty']}-to"):
            for path in (board, *(f"{board}/tiles/{tile['id']}" for tile in made["tiles"])):
                yield path, {ids["Placed"]: "custom", name: text}
        for keys in (text, *(json.dumps({"groups": {name: text}}) for name in ("Month", "Buyer", "Qty"))):
            yield f"{shop.pages}/result/records", {"result": Asked(query).token, "keys": keys}

    sample = [each for text in TEXTS for each in requests(text) if dice.random() < SHARE]
    assert sample
    assert [ascii(each)[-250:] for each in sample if browser.get(*each).status_code >= 500] == []
