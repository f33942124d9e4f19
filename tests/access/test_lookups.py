"""Pickers, labels, files and the names in an export are ways to look up one record, and give nothing that is hidden."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.access.sales import set_rules
from tests.support.browser import session_client
from tests.support.tables import ok

OWN = {"read": "$row.Rep = $user"}


def page_url(sheet):
    return f"/rooms/{sheet.cast.room.id}/tables/{sheet.id}"


@pytest.mark.parametrize("rules", [OWN, {"columns": {"Name": OWN}}], ids=["row", "cell"])
def test_a_picker_lists_no_hidden_value(sales, rules):
    ok(set_rules(sales.customers, **rules))
    browser = session_client(sales.rep)
    choices = f"{page_url(sales.orders)}/columns/{sales.orders.column_ids['Customer']}/choices"
    offered = browser.get(choices).text
    assert "Harbour Cafe" in offered and "Bakery" not in offered
    assert browser.get(choices, {"q": "bakery"}).text == browser.get(choices, {"q": "nobody"}).text


def test_a_filter_by_a_hidden_records_id_does_not_show_its_label(sales):
    browser, link = session_client(sales.rep), sales.orders.column_ids["Customer"]
    for path in (page_url(sales.orders), f"{page_url(sales.orders)}/filter"):
        own, other = (browser.get(path, {"column": link, "op": "is", "value": id_}) for id_ in (sales.own, sales.other))
        assert "Harbour Cafe" in own.text
        assert other.status_code == 200 and "Bakery" not in other.text


def test_the_grid_neither_filters_nor_sorts_by_a_hidden_columns_id(sales):
    browser, rows, cost = session_client(sales.rep), f"{page_url(sales.orders)}/rows", sales.orders.column_ids["Cost"]
    for query in ({"sort": f"-{cost}"}, {"column": cost, "op": "over", "value": 5}):
        assert browser.get(rows, query).json() == browser.get(rows).json()


def test_a_label_is_not_taken_from_a_column_that_is_left_out(sales):
    ok(set_rules(sales.customers, columns={"Name": {"read": "false"}}))
    items = ok(sales.orders.list(sales.rep, labels=True))["items"]
    assert [each["labels"]["Customer"] for each in items] == ["pays early", "pays late"]


@pytest.mark.parametrize(
    "rules",
    [OWN, {"columns": {"Files": OWN}}, {"columns": {"Files": {"read": "false"}}}],
    ids=["row", "cell", "column"],
)
def test_a_hidden_attachment_is_missing_and_cannot_be_taken(sales, rules):
    customers, owner, rep = sales.customers, sales.cast.owner, sales.rep
    for sheet in (customers, sales.orders):
        ok(sheet.add_column("Files", "attachment"), 201)
    file_id = ok(owner.upload(f"{sales.cast.url}/attachments", {"file": SimpleUploadedFile("a.txt", b"a")}), 201)["id"]
    ok(customers.patch(sales.other, {"Files": [file_id]}))
    ok(set_rules(customers, **rules))
    assert owner.get(f"{customers.url}/records/{sales.other}/attachments/{file_id}").getvalue() == b"a"
    for record_id in (sales.own, sales.other):
        assert rep.get(f"{customers.url}/records/{record_id}/attachments/{file_id}").status_code == 404
        assert session_client(rep).get(f"{page_url(customers)}/records/{record_id}/files/{file_id}").status_code == 404
    assert sales.orders.patch(sales.own_order, {"Files": [file_id]}, rep).status_code == 422


def test_an_export_does_not_tell_that_a_hidden_record_has_the_same_name(sales):
    before = sales.rep.get(f"{sales.orders.url}/export").getvalue()
    ok(sales.customers.patch(sales.other, {"Name": "Harbour Cafe"}))
    assert sales.rep.get(f"{sales.orders.url}/export").getvalue() == before
    assert b"Harbour Cafe" in before
