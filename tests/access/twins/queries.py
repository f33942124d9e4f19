"""Random filters, sorts, searches and whole queries of the twins' tables."""

import re

from tests.access.sales import fails_if
from tests.access.twins.data import HUGE, WORDS
from tests.support.queries import named, totals

_CUSTOMER = {
    "Name": "text",
    "Number": "text",
    "Rep": "user",
    "Region": "select",
    "Credit": "number",
    "Tags": "list",
    "Files": "files",
    "Parent": "link",
    "Sales": "number",
    "Placed": "number",
    "id": "number",
}
_ORDER = {
    "Item": "text",
    "Customer": "link",
    "Taker": "user",
    "Open": "boolean",
    "Price": "number",
    "Cost": "number",
    "Due": "date",
    "Margin": "number",
    "Buyer": "text",
    "Head": "link",
    "id": "number",
}
_TESTS = {
    "text": ("contains({a}, '{word}')", "{a} > '{word}'", "{a} != {b}", "len({a} & {b}) > 1{n}", "{a} in ['{word}']"),
    "number": ("{a} > {n}", "{a} != {n}", "{a} <= {b}", "coalesce({a}, 5) + 1 > {n}", "sum([{a}, {b}]) > {n}"),
    "user": ("{a} = $user", "{a} != $user", "{a}.name = 'Rival'", "{a} = {b}"),
    "select": ("{a} = 'south'", "{a} not in ['north']"),
    "list": ("'{word}' in {a}", "count({a}) > 0"),
    "files": (),
    "link": (
        "{a} = {n}",
        "{a} != {b}",
        "{a} in [{b}]",
        "text({a}) > '{n}'",
        "sum([{a}, {b}].Credit) > {n}",
        "coalesce({a}, {b}).Credit < {n}",
        "count(filter([{a}], is_empty($item.Name))) = 1",
    ),
    "boolean": ("{a}", "{a} = false"),
    "date": ("{a} < '2026-03-03'", "day({a}) > {n} / 2"),
}
_TOTALS = {
    "number": ("sum({})", "max({})", "median({})", "avg({})"),
    "text": ("min({})", "count_distinct({})"),
    "link": ("count_distinct({})", "count(distinct({}))"),
    "user": ("count_distinct({})",),
}
_GROUPED_BY = ("text", "user", "select", "number", "link")
# What a record reaches other than by its own links.
_AROUND = {
    "Customers": (
        "count(related($row, 'Orders'))",
        "sum(related($row, 'Orders').Price)",
        "any(related($row, 'Customers.Parent'), $item.Credit > 2)",
        "sum(map(filter(related($row, 'Orders'), $item.Price > 2), $item.Price + $row.Credit))",
        "count(matching('Orders', 'Item', $row.Name))",
        "rank($row.Credit)",
    ),
    "Orders": (
        "count(related($row.Customer, 'Orders'))",
        "lookup('Customers', 'Name', $row.Item).Credit",
        "count(matching('Customers', 'Credit', $row.Price))",
        "max(records('Customers').Credit)",
        "running_total($row.Price, $row.id)",
        "share($row.Price, $row.Customer)",
    ),
}


class Queries:
    """They name no column in `without`."""

    def __init__(self, dice, table, without=()):
        self.dice, self.table, self.without = dice, table, set(without)
        self.paths = {
            path: kind
            for path, kind in _paths(_CUSTOMER if table == "Customers" else _ORDER, 2)
            if path.rpartition(".")[2] not in without
        }

    def path(self, kind=None):
        paths = [path for path, each in self.paths.items() if kind in (None, each)]
        return self.dice.choices(paths, [4 ** -path.count(".") for path in paths])[0]

    def condition(self, depth=1):
        dice = self.dice
        if depth and dice.random() < 0.4:
            shape = dice.choice(["not ({})", "({}) or ({})", "({}) and ({})", "if({}, {}, {})"])
            return shape.format(*(self.condition(depth - 1) for _ in range(3)))
        path = self.path()
        row = dice.choice(["$row"] * 8 + ["first([$row])", "if(true, $row, $row)"])
        test = dice.choice([*_TESTS[self.paths[path]], "is_empty({a})"])
        other = f"$row.{self.path(self.paths[path])}"
        return test.format(a=f"{row}.{path}", b=other, n=dice.randrange(9), word=dice.choice(WORDS))

    def order(self):
        # Files are sorted by their ids.
        paths = [self.path().replace("Files", "Name") for _ in range(self.dice.randint(1, 2))]
        return ",".join(self.dice.choice(["", "-"]) + path for path in paths)

    def word(self):
        return self.dice.choice([*WORDS, *WORDS, "south", "rival", str(self.dice.randrange(10)), ".5"])

    def random(self):
        makers = {"where": self.condition, "order_by": self.order, "search": self.word}
        return {name: makers[name]() for name in self.dice.sample(list(makers), self.dice.choice([1, 1, 2]))}

    def failing_on_secrets(self):
        """A filter that fails if it is tried on a hidden value, with an order whose SQL then differs too."""
        amounts = {"Customers": "$row.Credit", "Orders": "max($row.Price, $row.Customer.Credit)"}
        link = {"Customers": "Parent", "Orders": "Customer"}
        return {"where": fails_if(f"{amounts[self.table]} >= {HUGE}"), "order_by": f"{link[self.table]}.Number"}

    def total(self):
        kind = self._kind(_TOTALS)
        return self.dice.choice(_TOTALS[kind]).format(f"$rows.{self.path(kind)}")

    def _kind(self, kinds):
        return self.dice.choice([kind for kind in kinds if kind in self.paths.values()])

    def _narrowed(self):
        given = self.random()
        return {"from": self.table, **{name: given[name] for name in ("where", "search") if name in given}}

    def grouped(self):
        dice = self.dice
        groups = {f"G{n}": f"$row.{self.path(self._kind(_GROUPED_BY))}" for n in range(dice.randrange(3))}
        select = named(Count="count($rows)", A=self.total(), B=self.total())
        rest = dice.choice([{}, {"having": "$row.Count > 1"}, {"order_by": ["-A"], "limit": 2}])
        return {**self._narrowed(), "group_by": named(**groups), "select": select, **rest}

    def whole_queries(self, grouped):
        """That many grouped queries, and then one of each other kind."""
        values = [each for each in _AROUND[self.table] if self.without.isdisjoint(re.findall(r"\w+", each))]
        around = [{"from": self.table, "select": named(A=each), "order_by": ["A"]} for each in values]
        path = f"$row.{self.path('link')}"
        return [
            *(self.grouped() for _ in range(grouped)),
            *around,
            {**self._narrowed(), "select": named(A=path, B=f"{path}.Name"), "order_by": ["-B"]},
            totals(self.grouped(), Groups="count($rows)", Most="max($rows.Count)"),
            totals(self.table, self.failing_on_secrets()["where"], Count="count($rows)"),
        ]


def _paths(columns, links):
    for name, kind in columns.items():
        yield name, kind
        if kind == "link" and links:
            yield from ((f"{name}.{path}", each) for path, each in _paths(_CUSTOMER, links - 1))
