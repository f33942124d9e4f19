"""A record's page, and commands run on records."""

import re
from html import unescape

from commands.pages import on_records
from tests.support.browser import session_client
from tests.support.definitions import command, given
from tests.support.tables import ok

HTMX = {"HX-Request": "true"}


def text_of(response):
    assert response.status_code == 200, response.text
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def lines_of(person, trade, record=1, **query):
    address = f"{trade.lines.page}/columns/{trade.lines.column_ids['Order']}/linked-to/{record}"
    return session_client(person).get(address, query)


def ship(person, trade, records, **form):
    form = {"record": records, "key": "one", "inputs.carrier": "Van"} | form
    return session_client(person).post(trade.ship, form, headers=HTMX)


def statuses(response):
    return re.findall(r'data-status="(\w+)"', response.text)


def test_related_records_and_totals_are_those_that_the_reader_sees(cast, trade):
    assert "Queso <b>Cabrales</b> 14.00 12 168.00 Mozzarella 34.80 5 174.00 Total 17 342.00 2 records" in text_of(
        lines_of(cast.member, trade)
    )
    rules = {"read": "$row.Quantity < 10", "columns": {"unitPrice": {"read": "false"}}}
    ok(cast.owner.put(f"{trade.lines.url}/access", rules))
    assert "Item Quantity Mozzarella 5 Total 5 1 record" in text_of(lines_of(cast.member, trade))
    ok(cast.owner.put(f"{trade.orders.url}/access", {"read": "$row.orderID != 10249"}))
    client, page = session_client(cast.member), f"{trade.orders.page}/records/{{}}/page".format
    assert lines_of(cast.member, trade, 2).status_code == client.get(page(2)).status_code == 404
    assert "Lines" in text_of(client.get(page(1)))
    ok(cast.owner.patch(trade.lines.url, {"member_access": "none"}))
    assert "Lines" not in text_of(client.get(page(1)))
    assert lines_of(cast.member, trade).status_code == 403


def test_totals_cover_the_records_that_are_not_listed(cast, trade):
    trade.lines.add(*[{"Order": 3, "Item": "Tea", "unitPrice": "2", "Quantity": 1}] * 120)
    assert "Total 120 240.00 The first 100 of 120 records" in text_of(lines_of(cast.member, trade, 3))
    assert text_of(lines_of(cast.member, trade, 3, all="")).count("Tea") == 120


def test_a_code_has_no_total(cast, trade):
    ok(trade.lines.add_column("postalCode", "integer", default=100), 201)
    assert "174.00 100 Total 17 342.00 2 records" in text_of(lines_of(cast.member, trade))


def test_each_record_runs_once_and_is_told_apart(cast, trade, monkeypatch):
    assert ship(cast.member, trade, [1, 2], **{"inputs.carrier": ""}).json()["fields"] == {"carrier": "Fill this in."}
    first = ship(cast.member, trade, [1, 3, 99])
    assert statuses(first) == ["refused", "refused", "succeeded"]
    assert "Done for 1 of 3. Refused: 2. 10250 It has been shipped already." in text_of(first)
    assert "10248 Earlier Done" in text_of(ship(cast.member, trade, [1, 3], **{"inputs.carrier": "Air"}))
    trade.orders.gate(on=["update"], approver_ids=[str(cast.owner.id)])
    for _ in range(2):
        assert statuses(ship(cast.member, trade, [2, 3], key="two")) == ["refused", "pending_approval"]
    assert len(ok(cast.owner.get(f"{cast.url}/runs", {"status": "pending_approval"}))["items"]) == 1
    monkeypatch.setattr(on_records, "SECONDS", -1)
    assert statuses(ship(cast.member, trade, [1, 2], key="three")) == ["not_run"] * 2
    assert trade.orders.values("Carrier") == ["Van", None, "Post"]
    assert "up to 200" in ship(cast.member, trade, [*range(1, 202)]).json()["message"]


def test_the_buttons_are_the_commands_that_take_the_record_and_that_one_may_run(cast, trade):
    link = {"type": "link", "table": "Orders"}
    inputs = {
        "Bill": given("orders", "list", of=link),
        "Pack": given("parcels", "list", fields=[given("weight", "integer"), given("order", **link)]),
        "Call": given("customer", "link", table="Customers"),
    }
    bodies = [command(name=name, inputs=[each], output={"n": 1}) for name, each in inputs.items()]
    bodies += [bodies[0] | {"name": "Own", "visibility": "private"}, bodies[0] | {"name": "Barred", "run_if": "false"}]
    ids = {body["name"]: ok(cast.owner.post(f"{cast.url}/commands", body), 201)["id"] for body in bodies}
    client = session_client(cast.member)
    assert text_of(client.get(f"{trade.orders.page}/commands")) == "Bill Pack Ship"
    for name, path in {"Bill": "orders[1]", "Pack": "parcels[1].order"}.items():
        form = client.get(f"{trade.orders.page}/commands/{ids[name]}", {"record": "1,3"}).text
        assert f'name="inputs.{path}" value="3"' in form and 'value="10250"' in form
