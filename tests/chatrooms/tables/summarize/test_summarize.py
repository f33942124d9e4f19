from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.http import QueryDict
from django.utils import timezone

from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.conditions import operators_of
from chatrooms.tables.pages.grid.periods import PERIODS
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.summarize.parts import FUNCTIONS, STEPS, UNITS, Formula
from chatrooms.tables.summarize.recognising import can_recognise, recognise
from chatrooms.tables.summarize.state import Summary
from tests.access.sales import Sales
from tests.support.browser import session_client
from tests.support.cast import Cast
from tests.support.summaries import Shop, attributes, grouped, link_to, table_of
from tests.support.tables import column


@pytest.fixture(scope="module")
def shop():
    shop = Shop(Cast())
    shop.browser, shop.ids = session_client(shop.cast.owner), shop.orders.column_ids
    shop.ids["Country"] = f"{shop.ids['Customer']}.{shop.customers.column_ids['Country']}"
    shop.url = f"{shop.pages}/tables/{shop.orders.id}"
    return shop


def summary_of(shop, **given):
    return Summary.read(Sheet.open(shop.cast.owner.access, shop.orders.id), QueryDict(urlencode(given, doseq=True)))


def rows_of(shop, **given):
    return table_of(shop.browser.get(f"{shop.url}/summarize", {"chart": "table", **given}).text)


def test_a_total_is_calculated_through_links_and_an_empty_discount_is_none(shop):
    ids = shop.ids
    steps = {"step-0": ["times", "less_share"], "with-0": [ids["Qty"], ids["Discount"]]}
    assert rows_of(shop, by=ids["Country"], total="sum", of=ids["Price"], **steps) == [
        ["Country", "Total Price × Qty × (1 − Discount)"],
        ["UK", "1,000.50"],
        ["Taiwan", "67.00"],
        ["(empty)", "2.00"],
        ["Total", "1,069.50"],
    ]


def test_each_function_and_step_gives_its_figure(shop):
    ids = shop.ids
    found = rows_of(shop, total=list(FUNCTIONS), of=[ids["Qty"]] * len(FUNCTIONS))[1]
    assert dict(zip(FUNCTIONS, found, strict=True)) == {
        "count": "5",
        "sum": "11",
        "avg": "2.20",
        "median": "2",
        "min": "1",
        "max": "4",
        "distinct": "4",
    }
    steps = {f"step-{place}": step for place, step in enumerate(STEPS)} | {
        f"with-{n}": ids["Qty"] for n in range(len(STEPS))
    }
    cake = {"column": ids["Item"], "op": "is", "value": "cake"}
    found = rows_of(shop, total=["sum"] * len(STEPS), of=[ids["Price"]] * len(STEPS), **steps, **cake)[1]
    assert found == ["30", "3.33", "13", "7", "-20", "9.70", "40", "10.30"]


def test_it_starts_from_the_grids_filter_and_search(shop):
    grid = shop.browser.get(shop.url, {"column": shop.ids["Status"], "op": "is", "value": "paid", "q": "tea"}).text
    assert table_of(shop.browser.get(link_to(grid, "/summarize") + "&chart=table").text) == [["Records"], ["2"]]


def test_a_mistake_is_told_in_place_of_the_result(shop):
    for given, told in [
        ({"column": shop.ids["Qty"], "op": "is", "value": "many"}, "Qty must be"),
        ({"by": shop.ids["Item"], "limit": "-1"}, "whole number"),
        ({"where": "$row.Prise > 1"}, "Did you mean Price?"),
    ]:
        response = shop.browser.get(f"{shop.url}/summarize", given)
        assert response.status_code == 200 and told in response.text


def choices(shop):
    ids, sheet = shop.ids, Sheet.open(shop.cast.owner.access, shop.orders.id)
    yield from ({"by": [ids["Placed"], ids["Country"]], "unit": [unit, ""], "by_name": ["", "Land"]} for unit in UNITS)
    yield from (
        {"total": name, "of": ids["Price"], "by": ids["Item"], "order": "total-0", "limit": 3} for name in FUNCTIONS
    )
    yield from (
        {"total": "avg", "of": ids["Price"], "step-0": [step, "minus"], "with-0": [ids["Qty"]] * 2} for step in STEPS
    )
    values = {"Item": "it's", "Customer": "1", "Placed": "2026-01-05", "Price": "-2.5", "Status": "paid", "Gift": ""}
    for name, value in values.items():
        for operator in operators_of(sheet.field(ids[name])):
            given = {"column": [ids[name], ids["Country"]], "op": [operator, "is"], "value": [value, "UK"]}
            yield from (given, given | {"match": "any"})


def test_a_saved_summary_opens_with_the_choices_that_made_it(shop):
    for given in choices(shop):
        made = summary_of(shop, **given)
        stored = compile_query(made.query, made.sheet.reader).stored
        opened = recognise(made.sheet, stored, "auto")
        assert can_recognise(stored) and opened.query == made.query, given
        assert (opened.groups, opened.totals, opened.formula) == (made.groups, list(made.totals), "")
        assert Summary.read(made.sheet, QueryDict(opened.address)).query == made.query


def test_what_the_lists_cannot_express_is_kept(shop):
    sheet = Sheet.open(shop.cast.owner.access, shop.orders.id)
    where = "$row.Status = 'paid' and ($row.Qty * 2 > 5 or $row.Gift)"
    query = grouped("Orders", {"Initial": "substring($row.Item, 1, 1)"}, {"Tax": "sum($rows.Price) / 10"}, where=where)
    opened = recognise(sheet, compile_query(query, sheet.reader).stored, "table")
    assert [*opened.groups, *opened.totals] == [
        Formula("substring($row.Item, 1, 1)", "Initial"),
        Formula("sum($rows.Price) / 10", "Tax"),
    ]
    assert ([str(each) for each in opened.conditions], opened.formula) == (
        ["Status is paid"],
        "$row.Qty * 2 > 5 or $row.Gift",
    )
    assert table_of(shop.browser.get(f"{shop.url}/summarize?{opened.address}").text)[1:] == [
        ["t", "100.55"],
        ["c", "1.00"],
    ]
    assert not can_recognise(query | {"having": "$row.Tax > 1"})


def test_each_period_has_its_own_days(cast, sheet):
    today = timezone.now().date()
    days = [today + timedelta(offset) for offset in range(-740, 370)]
    table = sheet("Days", column("Day", "date"))
    table.generate(len(days), Day=f"date '{days[0]}' + n::int - 1")

    def number(day, unit):
        months = day.year * 12 + day.month - 1
        return {"week": (day.toordinal() - 1) // 7, "month": months, "quarter": months // 3, "year": day.year}[unit]

    expected = {"today": [today], "yesterday": [today - timedelta(1)]}
    expected |= {f"{count}_days": [day for day in days if 0 <= (today - day).days < count] for count in (7, 30, 90)}
    expected["12_months"] = [day for day in days if 0 <= number(today, "month") - number(day, "month") < 12]
    for unit in ("week", "month", "quarter", "year"):
        for name, back in (("this", 0), ("last", 1)):
            expected[f"{name}_{unit}"] = [day for day in days if number(today, unit) - number(day, unit) == back]
    browser, day_id = session_client(cast.owner), table.column_ids["Day"]
    for period in PERIODS:
        given = {"total": ["min", "max"], "column": day_id, "op": "within", "value": period, "chart": "table"}
        found = table_of(browser.get(f"/rooms/{cast.room.id}/tables/{table.id}/summarize", given).text)[1]
        assert found == [str(expected[period][0]), str(expected[period][-1])], period


def test_a_member_is_offered_and_shown_only_what_they_may_see(cast):
    sales = Sales(cast)
    ids = sales.orders.column_ids
    given = {"by": ids["Customer"], "total": ["sum", "count"], "of": [ids["Cost"], ""], "chart": "table"}
    html = session_client(sales.rep).get(f"/rooms/{cast.room.id}/tables/{sales.orders.id}/summarize", given).text
    assert ids["Price"] in attributes(html, "value") and "Cost" not in html and "Hill Bakery" not in html
    assert [row[0] for row in table_of(html)[1:]] == ["Harbour Cafe", "(empty)", "Total"]
