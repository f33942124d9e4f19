"""Random queries give what a plain evaluator gives: to a manager, and to someone from whom rules hide things."""

import random
import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest

from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.queries.drilling import drill_down
from chatrooms.tables.reads import statistics
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.sql import fetch_all
from tests.access.sales import set_rules
from tests.chatrooms.tables.queries.evaluator import Record, evaluate
from tests.chatrooms.tables.queries.writing import query
from tests.support.cast import Cast
from tests.support.tables import Sheet, column, ok

ZONE = ZoneInfo("America/New_York")
# A new year, the start of summer time, and a new quarter.
EDGES = [datetime(2026, 1, 1, 5, tzinfo=UTC), datetime(2026, 3, 9, 4, tzinfo=UTC), datetime(2026, 4, 1, 4, tzinfo=UTC)]

# What can be said of a record `R` of each table. <kind:table> is a hole for the same of `$item`.
FORMS = {
    "Customers": {
        "num": "R.Spent;R.Paid;count(<list:Orders>);sum(<list:Payments>.Amount);sum(map(<list:Orders>, <num:Orders>));"
        "median(<list:Orders>.Qty);avg(<list:Orders>.Price);count(distinct(<list:Orders>.Code));"
        "(sum(<list:Orders>.Qty) - count(<list:Payments>));first(sort(<list:Orders>, -$item.At)).Qty;"
        "last(<list:Payments>).Amount;count(<list:Orders>.Tags);sum(related(<list:Orders>, 'Notes').Stars);"
        "count(filter(related(<list:Orders>, 'Notes'), $item.Order.Qty > 1));"
        "last(related(<list:Orders>, 'Notes')).Stars",
        "key": "R.City;R.Code;is_empty(<list:Orders>);max(<list:Orders>.Day);R",
        "test": "R.Vip;R.City != 'bern';any(<list:Orders>, <test:Orders>);all(<list:Payments>, $item.Amount > 2);"
        "not is_empty(<list:Payments>);R in records('Orders').Customer;R.Code not in <list:Orders>.Code",
        "Orders": "related(R, 'Orders');related(R, 'Orders');matching('Orders', 'Code', R.Code);"
        "filter(related(R, 'Orders'), <test:Orders>);filter(related(R, 'Orders'), $item.Code = OUTER.Code)",
        "Payments": "related(R, 'Payments');matching('Payments', 'Customer', R);"
        "filter(related(R, 'Payments'), $item.Amount > 3)",
    },
    "Orders": {
        "num": "R.Qty;R.Price;R.Total;(R.Qty * R.Qty - 2);(R.Price / R.Qty);R.Customer.Paid;"
        "lookup('Customers', 'Code', R.Code).Spent;count(related(R.Customer, 'Payments'))",
        "key": "R.Code;R.Customer;R.Customer.City;R.Qty;year(R.At);start_of(R.At, 'week');start_of(R.At, 'month');"
        "start_of(R.Day, 'quarter');lookup('Customers', 'Code', R.Code).City;(R.Price > 2)",
        "test": "R.Qty > 1;R.Customer.Vip;not R.Customer.Vip;R.Customer.City = 'bern';is_empty(R.Customer);"
        "year(R.At) = 2026;year(R.Day) != 2025;R.At >= R.Day;iequals(R.Code, 'A');is_empty(R.Price);"
        "year(R.At) > 2025;year(R.Day) <= 2025;year(R.At) < 2026;year(R.At) = 2000 + 25;year(R.Day) = 2000 + 26;"
        "R.Price >= avg(records('Orders').Price)",
    },
}
TOTALS = (
    "count(L);sum(N);avg(N);median(N);min(N);max(N);count_distinct(N);count(distinct(N));first(N);last(sort(N));"
    "sum(distinct(N));count(filter(N, $item = max(N)));number(is_empty(L));number(all(N, $item > 1))"
)
ACROSS = (
    "rank(V W);dense_rank(V W);row_number(V W);rank(-V W);share(V W);running_total(V, K W);running_total(V, -V W);"
    "previous(V, K W);(V - previous(V, -K W));rank(running_total(V, K) W);(V * 2)"
)


class Shop:
    def __init__(self, dice):
        cast = self.cast = Cast(ZONE.key)

        def some(*choices):
            return dice.choice([*choices, None])

        def moment():
            return some(*(edge + timedelta(minutes=dice.choice([-300, -1, 0, 61, 3000])) for edge in EDGES))

        link = column("Customer", "link", table="Customers")
        customers = Sheet(cast, "Customers", [column("Code"), column("City"), column("Vip", "boolean")])
        orders = Sheet(cast, "Orders", [
            column("Code"), link, column("At", "datetime"), column("Day", "date"), column("Qty", "integer"),
            column("Price", "decimal"), column("Tags", "multi_select", options=["x", "y"]),
            column("Total", "computed", expression="$row.Qty * $row.Price"),
        ])  # fmt: skip
        payments = Sheet(cast, "Payments", [link, column("Amount", "integer")])
        notes = Sheet(cast, "Notes", [column("Order", "link", table="Orders"), column("Stars", "integer")])
        spent = {"table": "Orders", "link": "Customer", "function": "sum", "column": "Price"}
        ok(customers.add_column("Spent", "computed", rollup=spent), 201)
        ok(customers.add_column("Paid", "computed", expression="sum(related($row, 'Payments').Amount)"), 201)
        self.data = {
            "Customers": [
                {"Code": some(*"abc"), "City": some("oslo", "bern", "rome"), "Vip": some(True, False)} for _ in range(9)
            ],
            "Orders": [
                {
                    "Code": some(*"abd"), "Customer": some(*range(1, 8)), "At": moment(),
                    "Day": (at := moment()) and at.date(), "Qty": some(0, 1, 2, 3, 4),
                    "Price": some(*map(Decimal, ("1.50", "2.25", "4", "-1"))), "Tags": some(["x"], ["x", "y"], ["y"]),
                }
                for _ in range(30)
            ],
            "Payments": [{"Customer": some(*range(3, 10)), "Amount": some(2, 4, 5)} for _ in range(14)],
            "Notes": [{"Order": some(*range(1, 25)), "Stars": some(1, 2, 5)} for _ in range(40)],
        }  # fmt: skip
        for sheet, rows in zip((customers, orders, payments, notes), self.data.values(), strict=True):
            sheet.add(*rows)
        ok(set_rules(customers, read="$row.City != 'oslo'"))
        ok(set_rules(orders, read="$row.Qty != 2", columns={"Price": {"read": "$row.Qty != 3"}}))
        ok(set_rules(payments, columns={"Customer": {"read": "$row.Amount != 5"}}))

    def tables(self, is_ruled):
        """What the person sees, as linked records."""
        tables = {
            name: [Record(number, dict(row)) for number, row in enumerate(rows, 1)] for name, rows in self.data.items()
        }
        customers = {each.id: each for each in tables["Customers"] if not (is_ruled and each.cells["City"] == "oslo")}
        orders = [each for each in tables["Orders"] if not (is_ruled and each.cells["Qty"] == 2)]
        for cells in (each.cells for each in orders):
            is_shown = cells["Price"] is not None and not (is_ruled and cells["Qty"] == 3)
            cells |= {"Price": Fraction(cells["Price"]) if is_shown else None, "Tags": cells["Tags"] or []}
            cells |= {"Customer": customers.get(cells["Customer"]), "At": cells["At"] and cells["At"].astimezone(ZONE)}
            cells["Total"] = cells["Price"] * cells["Qty"] if is_shown and cells["Qty"] is not None else None
        for cells in (each.cells for each in tables["Payments"]):
            cells["Customer"] = None if is_ruled and cells["Amount"] == 5 else customers.get(cells["Customer"])
        for cells in (each.cells for each in tables["Notes"]):
            cells["Order"] = next((order for order in orders if order.id == cells["Order"]), None)
        for customer in customers.values():
            for name, rows, summed in (("Spent", orders, "Price"), ("Paid", tables["Payments"], "Amount")):
                customer.cells[name] = sum(row.cells[summed] or 0 for row in rows if row.cells["Customer"] is customer)
            customer.cells["Vip"] = bool(customer.cells["Vip"])
        return tables | {"Customers": list(customers.values()), "Orders": orders}


@pytest.fixture(scope="module")
def shop(services):
    return Shop(random.Random(5))


def said(dice, table, kind, record="$row"):
    def filled(hole):
        return said(dice, table, hole[2], record) if hole[1] == "list" else said(dice, hole[2], hole[1], "$item")

    form = dice.choice(FORMS[table][kind].split(";"))
    form = re.sub(r"\bR\b", record, form.replace("OUTER", "$row" if record == "$row" else "$outer"))
    return re.sub(r"<(\w+):(\w+)>", filled, form)


def random_query(dice):
    def maybe(chance, make):
        return make() if dice.random() < chance else None

    table = source = dice.choice(list(FORMS))
    if dice.random() < 0.15:
        by = "Qty" if table == "Orders" else "Paid"
        source = query(table, said(dice, table, "test"), order=f"-{by}", limit=dice.choice([None, 6]))
    where, by = maybe(0.5, lambda: said(dice, table, "test")), None
    if dice.random() < 0.6:
        by = {f"k{number}": said(dice, table, "key") for number in range(dice.randint(0, 2))}
        if table == "Orders" and by and dice.random() < 0.3:
            filled = (f"start_of($row.At, '{dice.choice(['week', 'month', 'quarter'])}')", True)
            by["k0"] = dice.choice([filled, filled, "$row.Tags"])
            by = {name: key for name, key in by.items() if name == "k0" or "$row.At" not in key}
        select = {}
        for name in "ab":
            rows = dice.choice(["$rows", f"filter($rows, {said(dice, table, 'test', '$item')})"])
            numbers = f"map({rows}, {said(dice, table, 'num', '$item')})"
            if dice.random() < 0.2:
                linking, cell = ("Notes", "Stars") if table == "Orders" else ("Payments", "Amount")
                rows = f"related({rows}, '{linking}')"
                numbers = f"{rows}.{cell}"
            select[name] = re.sub(r"\b[LN]\b", lambda hole: {"L": rows, "N": numbers}[hole[0]], _one(dice, TOTALS))  # noqa: B023
    else:
        select = {"k0": said(dice, table, "key"), "a": said(dice, table, "num"), "b": said(dice, table, "num")}
    key = "$row.k0" if by != {} else "$row.b"
    if dice.random() < 0.6:
        across = _one(dice, ACROSS).replace(" W", dice.choice(["", f", {key}"]))
        select["c"] = across.replace("V", "$row.a").replace("K", dice.choice([key, "$row.b"]))
    having = maybe(0.3, lambda: dice.choice(["$row.a > 1", "not is_empty($row.b)", f"rank($row.a, {key}) <= 2"]))
    order = maybe(0.6, lambda: dice.choice(["a", "-a", "-b a"]))
    made = query(source, where, by, having, order, maybe(0.3, lambda: dice.randint(0, 5)), **select)
    outer = [
        query(made, "$row.a >= 1", d="$row.a + $row.b", e="previous($row.d, $row.b)", order="-b"),
        query(made, by={"g": "$row.a > 2"}, n="count($rows)", s="sum($rows.b)", f="first($rows).a"),
        query(made, having="row_number($row.a) <= 3"),
    ]
    return maybe(0.3, lambda: dice.choice(outer)) or made


def _one(dice, forms):
    return dice.choice(forms.split(";"))


def exact(value):
    return value.id if isinstance(value, Record) else Fraction(value) if isinstance(value, Decimal) else value


@pytest.mark.parametrize(
    ("person", "is_careful", "count"), [("owner", False, 250), ("member", False, 120), ("member", True, 60)]
)
def test_postgresql_agrees_with_the_evaluator(shop, person, is_careful, count):
    dice, tables = random.Random(count), shop.tables(person == "member")
    reader, rows_seen = Reader(getattr(shop.cast, person).access, is_careful=is_careful), 0
    for _ in range(count):
        written = random_query(dice)
        actual = [[*map(exact, row)] for row in fetch_all(compile_query(written, reader).sql)]
        assert actual == [[*map(exact, row.values())] for row in evaluate(written, tables)], written
        rows_seen += len(actual)
    assert rows_seen > 3 * count


@pytest.mark.parametrize("person", ["owner", "member"])
def test_so_it_does_where_large_tables_are_totalled_before_their_links_are_followed(shop, person, monkeypatch):
    dice, tables, reader = random.Random(3), shop.tables(person == "member"), Reader(getattr(shop.cast, person).access)

    def measured(_snapshot, _table, column_id):
        return 10**6 if column_id == "id" else dice.choice([3, 3, 10**5])

    monkeypatch.setattr(statistics, "different_values", measured)
    subtotalled = 0
    for _ in range(60):
        by = {f"k{number}": said(dice, "Orders", "key") for number in range(dice.randint(1, 2))}
        by["k0"] = dice.choice([by["k0"], by["k0"], "$row.Tags", ("start_of($row.Day, 'month')", True)])
        by = {name: key for name, key in by.items() if name == "k0" or "$row.Day" not in key}
        some = f"filter($rows, {said(dice, 'Orders', 'test', '$item')})"
        total = f"{_one(dice, 'sum;avg;min;max')}(map($rows, {said(dice, 'Orders', 'num', '$item')}))"
        written = query("Orders", dice.choice([None, said(dice, "Orders", "test")]), by, a=total, b=f"count({some})")
        sql = compile_query(written, reader).sql
        actual = [[*map(exact, row)] for row in fetch_all(sql)]
        assert actual == [[*map(exact, row.values())] for row in evaluate(written, tables)], written
        subtotalled += "_s.g0" in sql
    assert subtotalled > 15


def test_the_records_behind_a_figure_are_as_many_as_it_counts(shop):
    dice, reader = random.Random(7), Reader(shop.cast.member.access)
    for _ in range(25):
        by = {"k0": said(dice, "Orders", "key"), "k1": dice.choice(["$row.Tags", "$row.Price", "$row.At", "$row.Day"])}
        counted = f"count(filter($rows, {said(dice, 'Orders', 'test', '$item')}))"
        written = query("Orders", said(dice, "Orders", "test"), by, all="count($rows)", some=counted)
        for *keys, everything, some in fetch_all(compile_query(written, reader).sql)[::4]:
            given = [each.isoformat() if isinstance(each, date) else each for each in keys]
            values = {
                name: str(each) if isinstance(each, Decimal) else each for name, each in zip(by, given, strict=True)
            }
            for name, expected in (("all", everything), ("some", some)):
                behind = compile_query(drill_down(written, reader, values, column=name), reader)
                assert len(fetch_all(behind.sql)) == expected, (written, values)
