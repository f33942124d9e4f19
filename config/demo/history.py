"""A year of the shop's trade, as a plan's starting records. The same day always gives the same records."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from random import Random
from typing import NamedTuple

from chatrooms.core.models import User
from commands.plans.schemas import Object


class Product(NamedTuple):
    name: str
    sku: str
    kind: str
    price: str
    cost: str
    stock: int
    reorder_at: int
    popularity: int
    pack: int
    """It is ordered in multiples of this."""


class Customer(NamedTuple):
    name: str
    kind: str
    size: int
    """The most packs that it orders of a product. A larger customer also orders more often."""


PRODUCTS = (
    Product("High mountain oolong", "TEA-OOL", "Tea", "18.00", "10.50", 84, 30, 10, 2),
    Product("Jasmine green", "TEA-JAS", "Tea", "9.50", "5.20", 65, 30, 9, 2),
    Product("Ruby black", "TEA-RUB", "Tea", "14.00", "8.00", 42, 20, 7, 2),
    Product("Aged pu-erh", "TEA-PUE", "Tea", "32.00", "21.00", 6, 10, 3, 1),
    Product("Roasted barley", "TEA-BAR", "Tea", "4.20", "1.90", 80, 30, 5, 4),
    Product("White peony", "TEA-WHI", "Tea", "16.50", "9.80", 28, 12, 3, 2),
    Product("Clay teapot", "POT-CLAY", "Teaware", "58.00", "34.00", 3, 5, 1, 1),
    Product("Glass teapot", "POT-GLASS", "Teaware", "24.00", "13.00", 19, 6, 2, 1),
    Product("Porcelain cup", "CUP-POR", "Teaware", "6.50", "3.10", 96, 36, 3, 6),
    Product("Pineapple cake", "SNK-PIN", "Snack", "2.80", "1.40", 240, 72, 6, 12),
    Product("Sesame crisp", "SNK-SES", "Snack", "1.90", "0.80", 60, 72, 4, 12),
)
CUSTOMERS = (
    Customer("Corner café", "Café", 4),
    Customer("Station hotel", "Hotel", 6),
    Customer("Library reading room", "Café", 2),
    Customer("Harbour hotel", "Hotel", 5),
    Customer("Market street grocer", "Shop", 4),
    Customer("Museum café", "Café", 3),
    Customer("Riverside bakery", "Café", 3),
    Customer("Hot spring inn", "Hotel", 3),
    Customer("Airport gift shop", "Shop", 5),
    Customer("Campus canteen", "Café", 2),
    Customer("Old town bookshop", "Shop", 1),
    Customer("Hilltop teahouse", "Café", 4),
)
VISITS = ("Tasting", "Check-in", "Staff training")

# Tea sells best in the cold months.
_SEASON = (1.2, 1.1, 1.0, 0.9, 0.85, 0.75, 0.7, 0.75, 0.9, 1.05, 1.2, 1.4)
_OPEN_ORDERS = 7


@dataclass(frozen=True)
class Year:
    records: dict[str, list[Object]]
    """The records of each table. Links are ids, which count from 1 in an empty table."""
    oldest_open_order: int


def past_year(today: date, manager: User, sales: User, warehouse: User) -> Year:
    random = Random(1)
    reps = [f"<user:{(manager if customer.kind == 'Hotel' else sales).username}>" for customer in CUSTOMERS]
    orders, lines = _orders(random, today, reps)
    records = {
        "Products": list(map(_product, PRODUCTS)),
        "Customers": [{"Name": c.name, "Kind": c.kind, "Rep": rep} for c, rep in zip(CUSTOMERS, reps, strict=True)],
        "Orders": orders,
        "Order lines": lines,
        "Stock changes": _deliveries(orders, lines, f"<user:{warehouse.username}>"),
        "Visits": _visits(random, today),
    }
    return Year(records, len(orders) - _OPEN_ORDERS + 1)


def _product(product: Product) -> Object:
    return {
        "Name": product.name,
        "SKU": product.sku,
        "Kind": product.kind,
        "Price": product.price,
        "Cost": product.cost,
        "Stock": product.stock,
        "Reorder at": product.reorder_at,
    }


def _orders(random: Random, today: date, reps: list[str]) -> tuple[list[Object], list[Object]]:
    orders: list[Object] = []
    lines: list[Object] = []
    for age in range(365, 0, -1):
        day = today - timedelta(age)
        growth = 1.3 - 0.3 * age / 365
        count = int(1.4 * growth * _SEASON[day.month - 1] + random.random()) if day.weekday() < 5 else 0
        for index in random.choices(range(len(CUSTOMERS)), [customer.size for customer in CUSTOMERS], k=count):
            orders.append(
                {
                    "Customer": index + 1,
                    "Placed": day.isoformat(),
                    "Sold by": reps[index],
                    "Discount %": random.choices((0, 5, 10), (8, 2, 1))[0],
                    "Status": "Cancelled" if random.random() < 0.03 else "Shipped",
                }
            )
            lines += _lines(random, len(orders), CUSTOMERS[index])
    for order in orders[-_OPEN_ORDERS:]:
        order["Status"] = "Open"
    return orders, lines


def _lines(random: Random, order_id: int, customer: Customer) -> list[Object]:
    chosen = random.choices(range(len(PRODUCTS)), [product.popularity for product in PRODUCTS], k=random.randint(1, 4))
    return [
        {
            "Order": order_id,
            "Product": index + 1,
            "Quantity": PRODUCTS[index].pack * random.randint(1, customer.size),
            "Price": PRODUCTS[index].price,
        }
        for index in dict.fromkeys(chosen)
    ]


def _deliveries(orders: list[Object], lines: list[Object], recorder: str) -> list[Object]:
    """Each month's sales arrive before its first order, so that deliveries less sales are today's stock."""
    deliveries: list[Object] = []
    arriving = Counter({index + 1: product.stock for index, product in enumerate(PRODUCTS)})
    sold = [(orders[line["Order"] - 1], line) for line in lines if orders[line["Order"] - 1]["Status"] != "Cancelled"]
    for _month, group in groupby(sold, lambda sale: sale[0]["Placed"][:7]):
        sales = list(group)
        for _order, line in sales:
            arriving[line["Product"]] += line["Quantity"]
        delivery = {"Reason": "Delivery", "Date": sales[0][0]["Placed"], "Recorded by": recorder}
        deliveries += [delivery | {"Product": id_, "Change": count} for id_, count in sorted(arriving.items())]
        arriving.clear()
    return deliveries


def _visits(random: Random, today: date) -> list[Object]:
    days = (today + timedelta(ahead) for ahead in range(-35, 36))
    return [
        {"Purpose": random.choice(VISITS), "Customer": random.randint(1, len(CUSTOMERS)), "Date": day.isoformat()}
        for day in days
        if day.weekday() < 5 and random.random() < 0.5
    ]
