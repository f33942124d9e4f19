import csv
import io
import json
from decimal import Decimal
from urllib.parse import quote

import pytest
from django.utils import translation
from openpyxl import load_workbook

from chatrooms.tables.charts.addresses import Asked
from chatrooms.tables.charts.showing import show_result
from chatrooms.tables.charts.texts import number_text, places_for
from tests.support.browser import session_client
from tests.support.cast import Cast
from tests.support.summaries import MONTH, SALES, Shop, attributes, chart_of, grouped, link_to, table_of
from tests.support.tables import column

ITEM, STATUS = {"Item": "$row.Item"}, {"Status": "$row.Status"}


@pytest.fixture(scope="module")
def shop():
    shop = Shop(Cast())
    shop.browser = session_client(shop.cast.owner)
    return shop


def shown(shop, query, chart="auto"):
    response = shop.browser.get(f"{shop.pages}/result", {"result": Asked(query, "Takings").token, "chart": chart})
    assert response.status_code == 200
    return response.text


@pytest.mark.parametrize(
    ("query", "chart"),
    [
        (grouped("Orders", {}, SALES), "number"),
        (grouped("Orders", MONTH, SALES), "line"),
        (grouped("Orders", {"Year": "year($row.Placed)"}, SALES), "bar"),
        (grouped("Orders", ITEM, SALES), "bar"),
        (grouped("Orders", STATUS | MONTH, SALES), "line"),
        (grouped("Orders", ITEM | STATUS, SALES), "pivot"),
        (grouped("Orders", ITEM, SALES | {"Last": "max($rows.Placed)"}), "table"),
        ({"from": "Orders"}, "table"),
    ],
)
def test_a_fitting_chart_is_chosen_and_every_one_on_offer_can_be_drawn(shop, query, chart):
    result = show_result(shop.cast.owner.access, query)
    assert result.chart == chart
    for offered in result.fits:
        assert attributes(shown(shop, query, offered), "data-shown-as") == [offered]


def test_a_chart_that_would_mislead_is_not_used(shop):
    losses = grouped("Orders", ITEM, {"Profit": "sum($rows.Price) - 5"})
    assert show_result(shop.cast.owner.access, losses, "pie").chart == "bar"


def test_a_month_with_no_records_is_zero_for_a_sum_and_a_gap_for_an_average(shop):
    html = shown(shop, grouped("Orders", MONTH, SALES | {"Mean": "avg($rows.Price)"}, order_by=["-Sales"]), "line")
    labels, series = chart_of(html)
    assert labels == ["Dec 2025", "Jan 2026", "Feb 2026", "Mar 2026", "Apr 2026"]
    assert series == {"Sales": [1000.5, 30, 0, 0, 5], "Mean": [1000.5, 15, None, None, 5]}
    assert "Records with no date are not in the chart" in html
    assert ["(empty)", "2.00", "2.00"] in table_of(html)


def test_a_group_that_the_query_left_out_is_no_zero_and_the_rest_get_no_total(shop):
    html = shown(shop, grouped("Orders", MONTH, SALES, having="$row.Sales != 30 and $row.Sales > 2"), "line")
    assert chart_of(html)[1] == {"Sales": [1000.5, None, None, None, 5]}
    assert table_of(html)[-1][0] != "Total"


@pytest.mark.parametrize(
    ("unit", "count", "first", "in_chinese"),
    [("day", 92, "2025-12-31", "2025-12-31"), ("week", 14, "2025-12-29", "2025-12-29"),
     ("month", 5, "Dec 2025", "2025年12月"), ("quarter", 3, "Q4 2025", "2025年第4季"), ("year", 2, "2025", "2025")],
)  # fmt: skip
def test_each_unit_fills_its_own_periods(shop, unit, count, first, in_chinese):
    query = grouped("Orders", {"When": f"start_of($row.Placed, '{unit}')"}, SALES)
    labels, series = chart_of(shown(shop, query, "line"))
    assert (len(labels), labels[0], sum(series["Sales"])) == (count, first, 1035.5)
    with translation.override("zh-hant"):
        assert json.loads(show_result(shop.cast.owner.access, query, "line").plot.data)["labels"][0] == in_chinese


def test_links_go_by_label_and_people_by_name_and_namesakes_stay_apart(shop):
    html = shown(shop, grouped("Orders", {"Customer": "$row.Customer"}, SALES, order_by=["-Sales"]))
    assert chart_of(html) == (["Ada <b>", "Bo", "Ada <b>", "(empty)"], {"Sales": [1000.5, 30, 5, 2]})
    assert "<b>" not in html
    by_rep = shown(shop, grouped("Orders", {"Rep": "$row.Customer.Rep"}, SALES, order_by=["-Sales"]))
    assert chart_of(by_rep)[0] == [shop.cast.owner.username, "(empty)"]


def test_a_pivot_totals_only_what_adds_up(shop):
    query = grouped("Orders", ITEM | STATUS, SALES, order_by=["Item"])
    assert table_of(shown(shop, query)) == [
        ["Item", "open", "paid", "Total"],
        ["cake", "", "10.00", "10.00"],
        ["jam", "2.00", "", "2.00"],
        ["tea", "20.00", "1,005.50", "1,025.50"],
        ["Total", "22.00", "1,015.50", "1,037.50"],
    ]
    others = {"a": "avg($rows.Qty)", "b": "count(distinct($rows.Customer))", "c": "count_distinct($rows.Status)"}
    totals = table_of(shown(shop, grouped("Orders", ITEM, others | {"d": "count(filter($rows, $item.Gift))"}), "table"))
    assert totals[-1] == ["Total", "", "", "", "1"]


def test_every_figure_of_a_pivot_opens_the_records_that_make_it(shop):
    query = grouped("Orders", {"Customer": "$row.Customer"} | MONTH, {"Orders": "count($rows)"}, where="$row.Price > 1")
    html = shown(shop, query, "pivot")
    figures = [cell for row in table_of(html)[1:] for cell in row[1:] if cell]
    address = attributes(html, "data-records")[0]
    behind = [shop.browser.get(f"{address}&keys={quote(keys)}").text for keys in attributes(html, "data-drill")]
    assert [str(len(table_of(each)) - 1) for each in behind] == figures
    assert figures[-1] == "5"
    grid = shop.browser.get(link_to(behind[figures.index("2")], "where=")).text
    assert len(attributes(grid, "data-id")) == 2 and "cake" in grid


def test_a_listed_record_links_to_its_own_page(shop):
    html = shown(shop, {"from": "Orders", "order_by": ["Price"], "limit": 2})
    url = f"{shop.pages}/tables/{shop.orders.id}"
    assert [each for each in attributes(html, "href") if url in each] == [f"{url}?record=5", f"{url}?record=4"]


def test_a_ranking_of_groups_is_charted_and_opened_like_the_groups(shop):
    select = [{"name": "What", "value": "$row.Item"}, {"name": "Paid", "value": "$row.Paid"}]
    inner = grouped("Orders", ITEM, {"Paid": "count(filter($rows, $item.Status = 'paid'))"})
    html = shown(shop, {"from": inner, "select": select, "having": "rank($row.Paid) <= 2", "order_by": ["-Paid"]})
    assert chart_of(html) == (["tea", "cake"], {"Paid": [2, 1]}) and table_of(html)[-1][0] != "Total"
    behind = shop.browser.get(f"{attributes(html, 'data-records')[0]}&keys={quote(attributes(html, 'data-drill')[0])}")
    assert "2 records behind" in behind.text


def test_a_record_in_two_groups_is_not_totalled_twice(cast, sheet):
    sheet("Posts", column("Tags", "multi_select", options=["a", "b"])).fill("Tags", [["a", "b"], ["a"]])
    query = grouped("Posts", {"Tag": "$row.Tags"}, {"Posts": "count($rows)"}, order_by=["Tag"])
    assert table_of(f"<table>{show_result(cast.owner.access, query).grid.html}</table>")[1:] == [["a", "2"], ["b", "1"]]


def test_a_download_has_the_exact_figures(shop):
    html = shown(shop, grouped("Orders", STATUS, {"Tax": "sum($rows.Price) * 0.0125"}, order_by=["Status"]))
    assert table_of(html)[2] == ["paid", "12.69"]
    text = b"".join(shop.browser.get(link_to(html, "format=csv"))).decode("utf-8-sig")
    assert [(status, Decimal(tax)) for status, tax in list(csv.reader(io.StringIO(text)))[1:]] == [
        ("open", Decimal("0.275")),
        ("paid", Decimal("12.69375")),
    ]
    workbook = load_workbook(io.BytesIO(b"".join(shop.browser.get(link_to(html, "format=xlsx")))))
    assert list(workbook.active.values)[2] == ("paid", 12.69375)


def test_what_is_left_out_is_said(cast, sheet):
    sheet("Many", column("N", "integer"), column("Name")).generate(5001, N="n", Name="'n' || n % 40")
    access, count = cast.owner.access, {"Count": "count($rows)"}
    cut = show_result(access, grouped("Many", {"N": "$row.N"}, count), "line")
    assert (cut.chart, "first 500 rows" in cut.grid.note, "Total" in cut.grid.html) == ("table", True, False)
    names = grouped("Many", {"Name": "$row.Name"}, count)
    assert show_result(access, names, "bar").plot.note == "The chart shows the first 30 of 40."
    pie = json.loads(show_result(access, names, "pie").plot.data)
    assert (pie["labels"][-1], sum(point["number"] for point in pie["series"][0]["points"])) == ("31 others", 5001)
    assert show_result(access, names, "pie").plot.shares[-1] == ("31 others", "77.5%", "")
    behind = session_client(cast.owner).get(f"/rooms/{cast.room.id}/result/records", {"result": Asked(names).token})
    assert "5,001 records behind" in behind.text and len(table_of(behind.text)) == 101


@pytest.mark.parametrize(
    ("numbers", "texts"),
    [
        (["1265793.0395", "2"], ["1,265,793.04", "2.00"]),
        (["3.00", "-4000"], ["3", "-4,000"]),
        (["0.01234", "0.005"], ["0.0123", "0.0050"]),
        (["100.5", "-0.0004"], ["100.50", "-0.0004"]),
        (["1" * 40 + ".125"], [f"{int('1' * 40):,}.13"]),
    ],
)
def test_figures_are_rounded_alike_but_never_to_nothing(numbers, texts):
    numbers = list(map(Decimal, numbers))
    assert [number_text(number, places_for(numbers)) for number in numbers] == texts
