"""A second, independent reading of queries, over lists in plain Python."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from fractions import Fraction
from itertools import product
from statistics import median

from chatrooms.expressions import parse
from chatrooms.expressions.syntax.nodes import Call, Unary
from tests.chatrooms.expressions.evaluator import ARITHMETIC, Evaluator, compare, present, shifted

MONTHS = {"month": 1, "quarter": 3, "year": 12}


@dataclass(frozen=True, order=True)
class Record:
    id: int
    cells: dict = field(compare=False)


def start_of(moment, unit):
    day = date(moment.year, moment.month, moment.day)
    if unit in MONTHS:
        return date(day.year, day.month - (day.month - 1) % MONTHS[unit], 1)
    return day - timedelta(day.weekday() if unit == "week" else 0)


def in_order(items, key, descending=False):
    """Stable, with empty keys last."""
    filled = sorted((each for each in items if key(each) is not None), key=key, reverse=descending)
    return filled + [each for each in items if key(each) is None]


def flat(values):
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def directed(node, descending=False):
    return (node.operand, not descending) if isinstance(node, Unary) and node.operator == "-" else (node, descending)


class Expression(Evaluator):
    """`peers` has the variables of every row of the result, this row's among them."""

    def __init__(self, tables, variables, peers=()):
        self.strict, self.tables, self.variables, self.peers = False, tables, variables, peers

    def of(self, text):
        return self.evaluate(parse(text))

    def _value(self, node, evaluate, item):
        def at(each, inner):
            return Expression(self.tables, {**self.variables, "outer": item}, self.peers).evaluate(inner, each)

        match node:
            case Call("filter", (items, condition)):
                return [each for each in evaluate(items) if at(each, condition)]
            case Call("map", (items, value)):
                return flat(at(each, value) for each in evaluate(items))
            case Call("any" | "all", (items, condition)):
                return (any if node.name == "any" else all)(at(each, condition) for each in evaluate(items))
            case Call("sort", (items, key)):
                key, descending = directed(key)
                return in_order(evaluate(items), lambda each: at(each, key), descending)
            case Call("rank" | "dense_rank" | "row_number", (key, *within)):
                return self._rank(node.name, *directed(key, True), self._peers(within))
            case Call("share", (value, *within)):
                total = sum(present([each.evaluate(value) for each in self._peers(within)]))
                return self._calculate(ARITHMETIC["/"], evaluate(value), total)
            case Call("running_total" | "previous", (value, key, *within)):
                values = [each.evaluate(value) for each in self._up_to_here(*directed(key), self._peers(within))]
                return sum(present(values)) if node.name == "running_total" else [None, *values][-2]
        return super()._value(node, evaluate, item)

    def _peers(self, within):
        others = [Expression(self.tables, each, self.peers) for each in self.peers]
        return [each for each in others if all(each.evaluate(key) == self.evaluate(key) for key in within)]

    def _up_to_here(self, key, descending, peers):
        ordered = in_order(peers, lambda each: each.evaluate(key), descending)
        return ordered[: [each.variables is self.variables for each in ordered].index(True) + 1]

    def _rank(self, name, key, descending, peers):
        keys = [each.evaluate(key) for each in self._up_to_here(key, descending, peers)]
        return {"rank": keys.index(keys[-1]) + 1, "dense_rank": len(set(keys)), "row_number": len(keys)}[name]

    def _field(self, subject, name):
        if isinstance(subject, list):
            return flat(self._field(each, name) for each in subject)
        if isinstance(subject, Record):
            return subject.id if name == "id" else subject.cells[name]
        return subject and subject[name]

    def _call(self, name, arguments):
        match name, arguments:
            case "related", (records, table):
                link = "Order" if table == "Notes" else "Customer"
                return [each for each in self.tables[table] if each.cells[link] in present(flat([records]))]
            case "matching", (table, column, value):
                return [each for each in self.tables[table] if compare("=", each.cells[column], value)]
            case "lookup", _:
                return next(iter(self._call("matching", arguments)), None)
            case "records", (table,):
                return self.tables[table]
            case "start_of", (moment, unit):
                return moment and start_of(moment, unit)
            case "median", (items,):
                return ARITHMETIC["/"](median(map(Fraction, present(items))), 1) if present(items) else None
            case "number", (truth,):
                return int(truth)
            case "count_distinct", (items,):
                return len(set(present(items)))
            case "iequals", (text, other):
                return bool(text and other) and text.lower() == other.lower()
        return super()._call(name, arguments)


def evaluate(query, tables):
    """The result's rows, each as a dict, or as a record where there is no `select`."""
    source = query["from"]
    rows = tables[source] if isinstance(source, str) else evaluate(source, tables)
    rows = [row for row in rows if Expression(tables, {"row": row}).of(query.get("where", "true"))]
    if "group_by" in query:
        results = [{"row": keys, "rows": members, "own": keys} for keys, members in _groups(query, rows, tables)]
    else:
        results = [{"row": row, "own": {}, "source": row} for row in rows]
    for entry in query.get("select", ()):
        values = [Expression(tables, each, results).of(entry["value"]) for each in results]
        for each, value in zip(results, values, strict=True):
            each["own"][entry["name"]] = value
            each["row"] = _both(each.get("source"), each["own"])
    results = [each for each in results if Expression(tables, each, results).of(query.get("having", "true"))]
    for term in reversed(query.get("order_by", ())):
        name = term.removeprefix("-")
        results = in_order(results, lambda each, name=name: Expression(tables, each).of(f"$row.{name}"), term != name)
    return [each["own"] or each["source"] for each in results][: query.get("limit")]


def _both(source, own):
    return Record(source.id, source.cells | own) if isinstance(source, Record) else (source or {}) | own


def _groups(query, rows, tables):
    groups, names = query["group_by"], [group["name"] for group in query["group_by"]]
    found = {} if groups else {(): []}
    for row in rows:
        values = [Expression(tables, {"row": row}).of(group["value"]) for group in groups]
        for keys in product(*((each or [None]) if isinstance(each, list) else [each] for each in values)):
            found.setdefault(keys, []).append(row)
    for place, group in enumerate(groups):
        if group.get("fill") and (days := present([keys[place] for keys in found])):
            unit, day, others = parse(group["value"]).arguments[1].value, min(days), list(found)
            while day <= max(days):
                for keys in others:
                    found.setdefault((*keys[:place], day, *keys[place + 1 :]), [])
                day = shifted(day, MONTHS[unit], "month") if unit in MONTHS else shifted(day, 1, unit)
    ordered = list(found)
    for place in reversed(range(len(groups))):
        ordered = in_order(ordered, lambda keys, place=place: keys[place])
    return [(dict(zip(names, keys, strict=True)), found[keys]) for keys in ordered]
