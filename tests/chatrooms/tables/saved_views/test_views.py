import pytest

from tests.access.sales import Sales
from tests.support.browser import session_client
from tests.support.forms import Page
from tests.support.summaries import SALES, Shop, attributes, grouped, link_to, table_of
from tests.support.tables import ok, refused

BY_ITEM = grouped("Orders", {"Item": "$row.Item"}, SALES, order_by=["Item"])
HTMX = {"HX-Request": "true"}


@pytest.fixture
def shop(cast):
    return Shop(cast)


def save(person, name="By item", query=BY_ITEM, **rest):
    view = ok(person.post(f"{person.cast.url}/views", {"name": name, "query": query, "chart": "table", **rest}), 201)
    return f"{person.cast.url}/views/{view['id']}", f"/rooms/{person.cast.room.id}/views/{view['id']}"


def names_for(person):
    return [each["name"] for each in ok(person.get(f"{person.cast.url}/views"))["items"]]


def test_a_view_follows_renames_and_comes_back_with_its_column(cast, shop):
    url, page = save(cast.owner)
    ok(shop.orders.change("Price", name="Unit price"))
    ok(cast.owner.patch(shop.orders.url, {"name": "Sales"}))
    query = ok(cast.owner.get(url))["query"]
    assert (query["from"], query["select"][0]["value"]) == ("Sales", "sum($rows.[Unit price])")
    assert ok(cast.owner.post(f"{cast.url}/query", {"query": query}))["rows"][0] == ["cake", "10.00"]

    column_url, browser = shop.orders.column_url("Unit price"), session_client(cast.owner)
    ok(cast.owner.delete(column_url), 204)
    assert ok(cast.owner.get(url))["query"] is None
    assert "This uses the column Unit price of Sales, which was deleted." in browser.get(page).text
    assert ok(cast.owner.patch(url, {"name": "Still mine"}))["name"] == "Still mine"
    ok(cast.owner.post(f"{column_url}/restore"))
    assert table_of(browser.get(page).text)[1] == ["cake", "10.00"]


def test_a_view_that_lost_a_column_can_be_mended_by_clicking(cast, shop):
    figures = SALES | {"Units": "sum($rows.Qty)"}
    where = "$row.Price > 1 and $row.Status = 'paid'"
    query = grouped("Orders", {"Item": "$row.Item"}, figures, where=where, order_by=["-Sales"])
    (url, page), browser = save(cast.member, query=query, shared=True), session_client(cast.owner)
    ok(cast.owner.delete(shop.orders.column_url("Price")), 204)
    assert session_client(cast.member).get(f"{page}/edit").status_code == 422

    html = browser.get(link_to(browser.get(page).text, "/edit$")).text
    assert "The parts that used it are left out" in html
    (form,) = (each for each in Page(html, page).forms if each.address.endswith("/edit"))
    browser.post(form.address, form.fields)
    assert ok(cast.member.get(url))["problem"] is None
    assert table_of(browser.get(page).text)[:3] == [["Item", "Units"], ["tea", "6"], ["cake", "3"]]


def test_a_hidden_column_reads_as_a_deleted_one_and_a_closed_table_hides_the_view(cast):
    sales = Sales(cast)
    query = grouped("Orders", {}, {"Sum": "sum($rows.Cost)"}, where="$row.Item != 'a secret'")
    url, page = save(cast.owner, "Outlay", query, shared=True)
    assert table_of(session_client(sales.accountant).get(page).text)[1] == ["10"]
    hidden, html = ok(sales.rep.get(url)), session_client(sales.rep).get(page).text
    assert not any(word in html for word in ("Cost", "a secret", sales.orders.column_ids["Cost"], "result="))
    ok(cast.owner.delete(f"{sales.orders.url}/access"), 204)
    ok(cast.owner.delete(sales.orders.column_url("Cost")), 204)
    assert ok(sales.rep.get(url)) == hidden and hidden["query"] is None

    ok(cast.owner.patch(sales.orders.url, {"member_access": "none"}))
    refused(sales.rep.get(url), 404, "not_found")
    assert (
        names_for(sales.rep) == []
        and "Outlay" not in session_client(sales.rep).get(f"/rooms/{cast.room.id}/tables").text
    )


def test_who_sees_and_changes_a_view(cast, shop):
    member, other = cast.member, cast.person("other", joined=True)
    url, _page = save(member)
    assert (names_for(member), names_for(cast.owner)) == (["By item"], [])
    refused(cast.owner.get(url), 404, "not_found")
    viewing = session_client(cast.owner)
    viewing.post(f"{shop.pages}/view-as", {"user_id": member.id})
    assert "viewing" in (html := viewing.get(f"{shop.pages}/views").text) and "By item" not in html

    ok(member.patch(url, {"shared": True}))
    assert "By item" in session_client(other).get(f"{shop.pages}/tables").text
    refused(other.patch(url, {"name": "Mine"}), 403, "forbidden")
    refused(other.delete(url), 403, "forbidden")
    refused(cast.owner.patch(url, {"shared": False}), 403, "forbidden")
    own_url, _page = save(other)
    refused(other.patch(own_url, {"shared": True}), 409, "name_conflict")
    version = ok(cast.owner.patch(url, {"chart": "pie"}))["version"]
    refused(member.patch(url, {"chart": "bar", "version": version - 1}), 409, "stale_version")
    ok(cast.owner.delete(url), 204)


def test_a_faulty_query_is_refused_with_its_report(cast, shop):
    faulty = {"name": "No", "query": grouped("Orders", {}, {"Sum": "sum($rows.Prise)"})}
    (problem,) = refused(cast.owner.post(f"{cast.url}/views", faulty), 422, "invalid_query")["errors"]
    assert problem["hint"] == "Did you mean Price?" and names_for(cast.owner) == []


def test_a_summary_is_saved_and_a_second_editor_is_asked_before_the_first_is_overwritten(cast, shop):
    browser, ids = session_client(cast.member), shop.orders.column_ids
    summary = browser.get(f"{shop.pages}/tables/{shop.orders.id}/summarize", {"by": ids["Item"], "chart": "pie"}).text
    assert browser.post(link_to(summary, "views/new", "hx-get"), {"name": "Mix", "shared": "on"}).status_code == 204
    (view,) = ok(cast.owner.get(f"{cast.url}/views"))["items"]
    assert (view["chart"], view["query"]["group_by"][0]["value"]) == ("pie", "$row.Item")

    url, edit = f"{cast.url}/views/{view['id']}", f"{shop.pages}/views/{view['id']}/edit"
    opened = next(value for value in attributes(browser.get(edit).text, 'name="opened" value'))
    mine = {"opened": opened, "total": "count", "by": ids["Status"], "chart": "pie"}
    ok(cast.owner.patch(url, {"chart": "bar"}))
    assert browser.post(edit, mine, headers=HTMX).status_code == 204
    view = ok(cast.owner.get(url))
    assert (view["chart"], view["query"]["group_by"][0]["value"]) == ("bar", "$row.Status")
    conflict = browser.post(edit, mine | {"by": ids["Gift"]}, headers=HTMX)
    assert conflict.status_code == 409 and "Status" in conflict.json()["conflicts"]
    assert ok(cast.owner.get(url)) == view
