"""The shop of `up --demo`."""

from collections import Counter
from datetime import date, timedelta
from decimal import Decimal

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from chatrooms.core.models import Chatroom, User
from chatrooms.tables.writes.approvals.decisions import waiting_for
from chatrooms.tables.writes.models import Run
from config import demo
from config.demo.history import past_year
from config.demo.shop import open_shop
from tests.support.queries import rows, send, totals
from tests.support.tables import ok
from tests.support.workflows import Chat


@settings(max_examples=15)
@given(st.dates(date(2020, 1, 1), date(2040, 1, 1)))
def test_on_any_day_the_year_ends_then_and_its_stock_adds_up(today):
    people = [User(username=name) for name in ("a", "b", "c")]
    year = past_year(today, *people)
    assert year == past_year(today, *people)
    orders = year.records["Orders"]
    ages = [today - date.fromisoformat(order["Placed"]) for order in orders]
    assert timedelta(355) < ages[0] <= timedelta(365)
    assert timedelta(0) < ages[-1] < timedelta(10)
    assert [order["Status"] for order in orders].index("Open") + 1 == year.oldest_open_order
    stock = Counter()
    for delivery in year.records["Stock changes"]:
        stock[delivery["Product"]] += delivery["Change"]
    for line in year.records["Order lines"]:
        stock[line["Product"]] -= line["Quantity"] * (orders[line["Order"] - 1]["Status"] != "Cancelled")
    assert [stock[id_] for id_ in sorted(stock)] == [product["Stock"] for product in year.records["Products"]]


def test_each_person_finds_their_part_of_the_shop_with_no_model(cast, server, worker):
    manager, sales, warehouse = cast.manager, cast.person("sales"), cast.person("warehouse")
    open_shop(manager.user, sales.user, warehouse.user)
    cast.room = Chatroom.objects.get(company=cast.company, name="Tea shop")
    cast.url = f"/private/module/custom_tables/chatroom/{cast.room.id}"

    def total(person, table, value):
        return rows(person, totals(table, total=value))[0][0]

    assert total(manager, "Orders", "max($rows.Placed)") == timezone.now().date().isoformat()
    counts = [total(person, "Orders", "count($rows)") for person in (manager, warehouse, sales)]
    assert counts[0] == counts[1] > counts[2] > 200
    assert Decimal(total(manager, "Products", "sum($rows.Cost)")) > 0
    assert send(sales, totals("Products", total="sum($rows.Cost)")).status_code == 422
    views = ok(sales.get(f"{cast.url}/views"))["items"]
    assert {view["layout"]["kind"] for view in views} == {"grid", "board", "calendar"}
    (dashboard,) = ok(sales.get(f"{cast.url}/dashboards"))["items"]
    for each in (*views, *ok(sales.get(f"{cast.url}/dashboards/{dashboard['id']}"))["tiles"]):
        assert each.get("command") or rows(sales, each["query"])
    assert len(ok(sales.get(f"{cast.url}/messages", {"kind": "message"}))["items"]) == 5

    # Nothing was edited, and nothing came through the API.
    assert {command["revision"] for command in ok(manager.get(f"{cast.url}/commands"))["items"]} == {1}
    assert set(Run.objects.filter(room_id=cast.room.id).values_list("source", flat=True)) == {"plan", "page"}

    (waiting,) = waiting_for(manager.user)
    assert ok(manager.post(f"{cast.url}/runs/{waiting.id}/approve"))["status"] == "succeeded"
    assert total(manager, "Orders", "count($rows)") == counts[0] + 1

    run = Chat(warehouse, server).post(prompt="tea-pue", workflow="Book in a delivery", chatroomId=str(cast.room.id))
    run.answer(userInput="20")
    assert run.output == "The stock is now 26."


@pytest.fixture
def no_demo_yet():
    """Its usernames are fixed, so what a test makes is rolled back."""
    with transaction.atomic():
        for user in User.objects.filter(username__in=(demo.MANAGER, *demo.COLLEAGUES)):
            User.objects.filter(id=user.id).update(username=f"earlier-{user.id}")
        yield
        transaction.set_rollback(True)


def test_a_second_start_adds_nothing_and_prints_only_its_own_passwords(cast, no_demo_yet):
    User.objects.create(username="Sales", company=cast.company)
    first = demo.prepare_demo()
    assert list(first) == ["demo", "demo-sales", "warehouse"]
    assert len(set(first.values())) == 3
    changed = User.objects.get(username="warehouse")
    changed.set_password("one of their own")
    changed.save()
    before = User.objects.count(), Run.objects.count()
    assert demo.prepare_demo() == first | {"warehouse": None}
    assert (User.objects.count(), Run.objects.count()) == before


def test_the_shop_of_an_earlier_release_is_left_as_it_is(cast, no_demo_yet):
    User.objects.create(username="demo", company=cast.company)
    assert demo.prepare_demo() == {"demo": None}
    assert Chatroom.objects.filter(company=cast.company).count() == 1
