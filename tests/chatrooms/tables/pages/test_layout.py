"""The grid's pages, groups and totals, as its script asks for them."""

import random
import re
from collections import Counter, defaultdict
from decimal import Decimal
from html import unescape

import pytest
from django.http import QueryDict

from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.rows import Rows
from chatrooms.tables.pages.grid.state import View
from tests.access.sales import Sales
from tests.support.browser import session_client
from tests.support.tables import column

LONG = "x" * 5000


def view_of(table, query="", by=None):
    for name, column_id in table.column_ids.items():
        query = query.replace(f"<{name}>", column_id)
    return View.read(Sheet.open((by or table.by).access, table.id), QueryDict(query))


def text_of(html):
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


def ask(table, path, query, by=None):
    url = f"/rooms/{table.cast.room.id}/tables/{table.id}/{path}?{view_of(table, query).query}"
    return session_client(by or table.by).get(url).json()


def headings(table, query, by=None):
    rows = re.findall('<tr class="group".*?</tr>', ask(table, "rows", query, by)["rows"])
    return [text_of(row) for row in rows]


@pytest.fixture
def mixed(cast, sheet):
    """Every kind of value, with ties and empty ones, and two linked records of one name."""
    dice = random.Random(7)
    shops = sheet("Shops", column("Name")).fill("Name", ["Twin", "Twin", "Alone", None])
    values = {
        "Text": ["a", "A", "b'; --", "茶", LONG],
        "Whole": [-1, 0, 10, 9],
        "Price": ["1.50", "-2", "10"],
        "Tick": [True, False],
        "Day": ["2026-03-01", "2025-12-31"],
        "Time": ["2026-03-01T00:30", "2026-03-01T23:30", "2026-03-02T09:00"],
        "State": ["Open", "Done"],
        "Shop": shops,
        "Who": [str(cast.owner.id), str(cast.member.id)],
    }
    table = sheet(
        "Mixed",
        column("Text"),
        column("Whole", "integer"),
        column("Price", "decimal"),
        column("Tick", "boolean"),
        column("Day", "date"),
        column("Time", "datetime"),
        column("State", "select", options=["Open", "Done"]),
        column("Shop", "link", table="Shops"),
        column("Who", "user"),
        column("Number", "autonumber", prefix="N-"),
        column("Share", "computed", expression="$row.Price / $row.Whole"),
    )
    table.add(*({name: dice.choice([*each, None]) for name, each in values.items()} for _ in range(30)))
    return table


def test_reading_backwards_gives_the_pages_that_reading_forwards_does(mixed):
    dice, names = random.Random(1), list(mixed.column_ids)
    orders = [[], *([sign + name] for name in (f"<{each}>" for each in names) for sign in ("", "-"))]
    orders += [[dice.choice(["", "-"]) + f"<{name}>" for name in dice.sample(names, 3)] for _ in range(10)]
    for order in orders:
        view = view_of(mixed, "&".join(f"sort={term}" for term in order))
        pages = [Rows.read(view, None, 7, backwards=True)]
        while pages[0].stretch.previous:
            pages.insert(0, Rows.read(view, pages[0].stretch.previous, 7, backwards=True))
        assert [each for page in pages for each in page.items] == Rows.read(view, None).items, order
        assert Rows.read(view, pages[2].stretch.cursor, 7).stretch == pages[2].stretch, order
        assert (pages[0].stretch.cursor, pages[-1].stretch.next) == ("", None)


def test_each_group_is_in_one_piece_and_has_the_subtotal_of_all_its_records(mixed):
    records = mixed.rows()
    for name in mixed.column_ids:
        view = view_of(mixed, f"group=-<{name}>&sort=<Whole>&total=<Price>-sum")
        expected = defaultdict(list)
        for record in records:
            value = record[name]
            key = {"Tick": bool, "Time": lambda v: v and v[:10], "Share": lambda v: v and Decimal(v)}.get(name)
            expected[key(value) if key else value].append(Decimal(record["Price"] or 0))
        found, keys, cursor = {}, [], None
        while cursor != "":
            page = Rows.read(view, cursor, 7)
            keys += re.findall('data-group="(.*?)"', page.html)
            found |= page.groups
            cursor = page.next_cursor or ""
        assert sum(key != before for before, key in zip([None, *keys], keys, strict=False)) == len(expected), name
        sums = [(found[key].count, Decimal(text_of(*found[key].cells.values()).split()[1])) for key in set(keys)]
        assert Counter(sums) == Counter((len(prices), sum(prices)) for prices in expected.values()), name


def test_totals_follow_the_filters_and_the_search(shop):
    def totals(query):
        wanted = "<Name>-distinct.<Stock>-avg.<Organic>-checked.<Price>-sum.<Tags>-filled.<Due>-max"
        return [text_of(each) for each in ask(shop, "count", f"total={wanted}&{query}")["totals"].values()]

    assert totals("") == [
        "Different values 3",
        "Average 21.5",
        "Ticked 1",
        "Sum 21.50",
        "Filled in 1",
        "Highest 2026-03-01",
    ]
    assert totals("q=rice")[1:4] == ["Average 4", "Ticked 0", "Sum 3.50"]
    assert totals("column=<Stock>&op=over&value=99&hide=<Name>")[:3] == ["Average —", "Ticked 0", "Sum 0.00"]
    assert headings(shop, "group=<Supplier>&total=<Stock>-sum&column=<Stock>&op=under&value=10") == [
        "River Mill 1 record Sum 4"
    ]


def test_totals_and_groups_count_only_what_their_reader_sees(cast):
    sales = Sales(cast)
    query = "total=<Credit>-min.<Name>-filled&group=<Rep>"
    assert len(headings(sales.customers, query)) == 4
    assert headings(sales.customers, query, sales.rep) == [
        f"{sales.rep.user.name} 1 record",
        "Total Filled in 1 Lowest 10",
    ]
    assert ask(sales.customers, "count", query, sales.rep)["text"] == "1 record"
    query = "total=<Cost>-sum&group=<Cost>"
    assert [*map(text_of, ask(sales.orders, "count", query)["totals"].values())] == ["Sum 10"]
    assert ask(sales.orders, "count", query, sales.rep)["totals"] == {}
    assert headings(sales.orders, query, sales.rep) == []


def test_is_ignores_letter_case_as_contains_does(sheet):
    table = sheet("Teas", column("Name"))
    table.fill("Name", ["Été", "été", "Green", None])

    def found(operator):
        page = Rows.read(view_of(table, f"column=<Name>&op={operator}&value=été"), None)
        return [record["id"] for record in page.items]

    assert [found(each) for each in ("is", "contains", "is_not", "lacks")] == [[1, 2], [1, 2], [3, 4], [3, 4]]
    assert found("exactly") == [2]


def test_a_layout_is_written_as_it_is_read_and_nonsense_is_left_out(shop):
    view = view_of(shop, "hide=<Stock>.gone&place=<Due>-0.<Name>-2&width=<Name>-9.<Due>-²&total=<Name>-sum&freeze=2")
    assert [field.name for field in view.layout.shown][:3] == ["Due", "Name", "Status"]
    assert (list(view.layout.widths.values()), view.layout.totals, view.layout.frozen) == ([64], {}, 2)
    assert view_of(shop, view.query).query == view.query
    everything = ".".join(shop.column_ids.values())
    assert view_of(shop, f"hide={everything}&group=<Tags>&freeze={'9' * 5000}&view=x&place=-.--").query == ""
