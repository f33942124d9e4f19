"""Questions about a shop's sales, each as a query and as SQL written by hand. The fastest SQL counts."""

from typing import NamedTuple


class Shape(NamedTuple):
    query: dict
    by_hand: list[str]


def named(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


SALES = "sum(map($rows, $item.Price * $item.Qty))"
_MONTH = "date_trunc('month', {}::timestamp)::date"
_OF_ORDERS = "(SELECT order_id, sum(price * qty) AS sales FROM lines GROUP BY 1)"
_OF_PRODUCTS = "(SELECT product, sum(price * qty) AS sales FROM lines GROUP BY 1)"
_IN_2026 = "o.placed >= '2026-01-01' AND o.placed < '2027-01-01'"

SHAPES = {
    "total sales": Shape(
        {"from": "Lines", "group_by": [], "select": named(Sales=SALES, Lines="count($rows)")},
        ["SELECT sum(price * qty), count(*) FROM lines"],
    ),
    "orders by month": Shape(
        {
            "from": "Orders",
            "group_by": named(Month="start_of($row.Placed, 'month')"),
            "select": named(Orders="count($rows)", Freight="sum($rows.Freight)"),
            "order_by": ["Month"],
        },
        [
            f"SELECT {_MONTH.format('placed')}, count(*), sum(freight) FROM orders GROUP BY 1 ORDER BY 1",
            f"SELECT {_MONTH.format('placed')}, sum(n), sum(freight)"
            " FROM (SELECT placed, count(*) AS n, sum(freight) AS freight FROM orders GROUP BY 1) d"
            " GROUP BY 1 ORDER BY 1",
        ],
    ),
    "sales by category": Shape(
        {
            "from": "Lines",
            "group_by": named(Category="$row.Product.Category.Name"),
            "select": named(Sales=SALES),
            "order_by": ["-Sales"],
        },
        [
            "SELECT c.name, sum(l.price * l.qty) FROM lines l JOIN products p ON p.id = l.product"
            " JOIN categories c ON c.id = p.category GROUP BY 1 ORDER BY 2 DESC",
            f"SELECT c.name, sum(l.sales) FROM {_OF_PRODUCTS} l JOIN products p ON p.id = l.product"
            " JOIN categories c ON c.id = p.category GROUP BY 1 ORDER BY 2 DESC",
        ],
    ),
    "a year by category and month": Shape(
        {
            "from": "Lines",
            "where": "year($row.Order.Placed) = 2026",
            "group_by": named(Category="$row.Product.Category.Name", Month="start_of($row.Order.Placed, 'month')"),
            "select": named(Sales=SALES, Orders="count(distinct($rows.Order))"),
            "having": "$row.Sales > 1000",
            "order_by": ["Month", "-Sales"],
            "limit": 100,
        },
        [
            f"SELECT c.name, {_MONTH.format('o.placed')}, sum(l.price * l.qty), count(DISTINCT l.order_id)"
            " FROM lines l JOIN orders o ON o.id = l.order_id JOIN products p ON p.id = l.product"
            f" JOIN categories c ON c.id = p.category WHERE {_IN_2026}"
            " GROUP BY 1, 2 HAVING sum(l.price * l.qty) > 1000 ORDER BY 2, 3 DESC LIMIT 100",
            "SELECT c.name, s.month, s.sales, s.orders FROM ("
            f"SELECT p.category, {_MONTH.format('o.placed')} AS month, sum(l.price * l.qty) AS sales,"
            " count(DISTINCT l.order_id) AS orders FROM lines l JOIN orders o ON o.id = l.order_id"
            f" JOIN products p ON p.id = l.product WHERE {_IN_2026} GROUP BY 1, 2"
            ") s JOIN categories c ON c.id = s.category WHERE s.sales > 1000 ORDER BY 2, 3 DESC LIMIT 100",
        ],
    ),
    "the ten best customers": Shape(
        {
            "from": "Lines",
            "group_by": named(Customer="$row.Order.Customer"),
            "select": named(Sales=SALES),
            "order_by": ["-Sales", "Customer"],
            "limit": 10,
        },
        [
            "SELECT o.customer, sum(l.price * l.qty) FROM lines l JOIN orders o ON o.id = l.order_id"
            " GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
            f"SELECT o.customer, sum(l.sales) FROM {_OF_ORDERS} l JOIN orders o ON o.id = l.order_id"
            " GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
        ],
    ),
    "customers with no order in a year": Shape(
        {
            "from": "Customers",
            "where": "not any(related($row, 'Orders'), year($item.Placed) = 2026)",
            "select": named(Name="$row.Name"),
        },
        [
            "SELECT name FROM customers c"
            f" WHERE NOT EXISTS (SELECT FROM orders o WHERE o.customer = c.id AND {_IN_2026}) ORDER BY id LIMIT 1000"
        ],
    ),
    "products by their related lines": Shape(
        {
            "from": "Products",
            "select": named(
                Name="$row.Name", Sold="sum(related($row, 'Lines').Qty)", Lines="count(related($row, 'Lines'))"
            ),
            "order_by": ["-Sold", "Name"],
            "limit": 20,
        },
        [
            "SELECT p.name, coalesce(l.sold, 0), coalesce(l.n, 0) FROM products p LEFT JOIN"
            " (SELECT product, sum(qty) AS sold, count(*) AS n FROM lines GROUP BY 1) l ON l.product = p.id"
            " ORDER BY 2 DESC, 1 LIMIT 20"
        ],
    ),
    "the top three of each category": Shape(
        {
            "from": "Lines",
            "group_by": named(Category="$row.Product.Category", Product="$row.Product"),
            "select": named(Sales=SALES, Place="rank($row.Sales, $row.Category)"),
            "having": "$row.Place <= 3",
            "order_by": ["Category", "Place"],
        },
        [
            "SELECT * FROM (SELECT p.category, p.id, l.sales, rank() OVER (PARTITION BY p.category ORDER BY sales DESC)"
            f" FROM {_OF_PRODUCTS} l JOIN products p ON p.id = l.product) r WHERE rank <= 3 ORDER BY 1, 4"
        ],
    ),
    "a running total by month": Shape(
        {
            "from": "Lines",
            "group_by": named(Month="start_of($row.Order.Placed, 'month')"),
            "select": named(Sales=SALES, Total="running_total($row.Sales, $row.Month)"),
            "order_by": ["Month"],
        },
        [
            f"SELECT *, sum(sales) OVER (ORDER BY month) FROM (SELECT {_MONTH.format('placed')} AS month,"
            f" sum(sales) AS sales FROM {source} GROUP BY 1) m ORDER BY 1"
            for source in (
                f"{_OF_ORDERS} l JOIN orders o ON o.id = l.order_id",
                "(SELECT o.placed, sum(l.price * l.qty) AS sales FROM lines l JOIN orders o ON o.id = l.order_id"
                " GROUP BY 1) d",
            )
        ],
    ),
    "the median freight by country": Shape(
        {
            "from": "Orders",
            "group_by": named(Country="$row.Customer.Country"),
            "select": named(Freight="median($rows.Freight)"),
            "order_by": ["Country"],
        },
        [
            "SELECT c.country, (percentile_cont(0.5) WITHIN GROUP (ORDER BY o.freight))::numeric"
            " FROM orders o JOIN customers c ON c.id = o.customer GROUP BY 1 ORDER BY 1"
        ],
    ),
    "the largest order, by a query of a query": Shape(
        {
            "from": {"from": "Lines", "group_by": named(Order="$row.Order"), "select": named(Sales=SALES)},
            "group_by": [],
            "select": named(Largest="max($rows.Sales)", Orders="count($rows)"),
        },
        [f"SELECT max(sales), count(*) FROM {_OF_ORDERS} o"],
    ),
    "one customer's sales by year": Shape(
        {
            "from": "Lines",
            "where": "$row.Order.Customer = 4242",
            "group_by": named(Year="year($row.Order.Placed)"),
            "select": named(Sales=SALES),
            "order_by": ["Year"],
        },
        [
            "SELECT extract(year FROM o.placed), sum(l.price * l.qty) FROM lines l JOIN orders o ON o.id = l.order_id"
            " WHERE o.customer = 4242 GROUP BY 1 ORDER BY 1"
        ],
    ),
}
