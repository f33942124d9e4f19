"""A second, independent reading of the language, in plain Python."""

import calendar
import math
import operator
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

from chatrooms.expressions.syntax import nodes
from tests.chatrooms.expressions.world import LINES, NOW, PRODUCTS

COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: rounded(Fraction(a) / b, 20),
    "%": lambda a, b: a - b * math.trunc(Fraction(a) / b),
}


class RunFailed(Exception):
    pass


def rounded(number, places):
    shift = Fraction(10) ** places
    return (1 if number >= 0 else -1) * math.floor(abs(number) * shift + Fraction(1, 2)) / shift


def exact(value):
    return Fraction(value) if isinstance(value, Decimal) else value


def shifted(moment, amount, unit):
    if unit in ("day", "week"):
        return moment + timedelta(**{f"{unit}s": amount})
    year, month = divmod(moment.year * 12 + moment.month - 1 + amount * (12 if unit == "year" else 1), 12)
    return moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))


def compare(name, a, b):
    if a is None or b is None:
        return False
    if isinstance(a, date) and type(a) is not type(b):
        a, b = (date(each.year, each.month, each.day) for each in (a, b))
    return COMPARISONS[name](a, b)


def present(items):
    return [item for item in items if item is not None]


CALCULATIONS = {
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda x, places=None: int(rounded(x, 0)) if places is None else rounded(x, places),
    "date_add": shifted,
    "date_diff": lambda end, start, unit: math.trunc((end - start) / timedelta(**{f"{unit}s": 1})),
}
EMPTY_GIVES_EMPTY = {
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
    "substring": lambda text, start, length: text[max(start - 1, 0) : max(start - 1 + length, 0)],
    "year": lambda moment: moment.year,
    "month": lambda moment: moment.month,
    "day": lambda moment: moment.day,
    "weekday": lambda moment: moment.isoweekday(),
    "date": datetime.date,
    "at": lambda items, position: items[position - 1] if 1 <= position <= len(items) else None,
}
OTHERS = {
    "is_empty": lambda value: value in (None, []),
    "len": lambda text: len(text or ""),
    "contains": lambda text, part: bool(text and part) and part in text,
    "starts_with": lambda text, part: bool(text and part) and text.startswith(part),
    "ends_with": lambda text, part: bool(text and part) and text.endswith(part),
    "replace": lambda text, part, new: text.replace(part, new or "") if text and part else text,
    "min": lambda *values: min(present(values if len(values) > 1 else values[0]), default=None),
    "max": lambda *values: max(present(values if len(values) > 1 else values[0]), default=None),
    "avg": lambda items: ARITHMETIC["/"](sum(present(items)), len(present(items))) if present(items) else None,
    "count": len,
    "first": lambda items: items[0] if items else None,
    "last": lambda items: items[-1] if items else None,
    "sort": lambda items: sorted(present(items)) + [None] * items.count(None),
    "reverse": lambda items: items[::-1],
    "distinct": lambda items: list(dict.fromkeys(items)),
    "append": lambda items, item: [*items, item],
    "remove": lambda items, unwanted: [item for item in items if not compare("=", item, unwanted)],
    "concat": operator.add,
    "join": lambda items, separator: (separator or "").join(map(str, present(items))),
}


class Evaluator:
    def __init__(self, row, strict):
        self.strict = strict
        self.variables = {"row": row, "lines": LINES, "now": NOW, "today": NOW.date(), "input": {"qty": 3}}

    def evaluate(self, node, item=None):
        value = self._value(node, lambda child: self.evaluate(child, item), item)
        return None if value == "" else value

    def _value(self, node, evaluate, item):
        match node:
            case nodes.Literal(value):
                return exact(value)
            case nodes.Variable(name):
                return item if name == "item" else self.variables[name]
            case nodes.Field(subject, name):
                return self._field(evaluate(subject), name)
            case nodes.ListOf(items):
                return [evaluate(each) for each in items]
            case nodes.Unary("not", operand):
                return not evaluate(operand)
            case nodes.Unary("-", operand):
                return self._calculate(operator.neg, evaluate(operand))
            case nodes.Binary("and", left, right):
                return bool(evaluate(left) and evaluate(right))
            case nodes.Binary("or", left, right):
                return bool(evaluate(left) or evaluate(right))
            case nodes.Binary(name, left, right):
                return self._binary(name, evaluate(left), evaluate(right))
            case nodes.Call("if", (condition, a, b)):
                return evaluate(a if evaluate(condition) else b)
            case nodes.Call("coalesce", arguments):
                return next((value for value in map(evaluate, arguments) if value is not None), None)
            case nodes.Call("filter", (items, condition)):
                return [each for each in evaluate(items) if self.evaluate(condition, each)]
            case nodes.Call("map", (items, value)):
                return [self.evaluate(value, each) for each in evaluate(items)]
        return self._call(node.name, [evaluate(argument) for argument in node.arguments])

    def _field(self, subject, name):
        if isinstance(subject, list):
            return [self._field(each, name) for each in subject]
        record = PRODUCTS[subject - 1] if isinstance(subject, int) else subject or {}
        return exact(record.get(name, [] if name == "Tags" else None))

    def _binary(self, name, a, b):
        if name in ARITHMETIC:
            return self._calculate(ARITHMETIC[name], a, b)
        if name == "&":
            return "".join(map(str, present([a, b])))
        if name in ("in", "not in"):
            return any(compare("=", a, each) for each in b) == (name == "in")
        return not compare("=", a, b) if name == "!=" else compare(name, a, b)

    def _call(self, name, arguments):
        if name == "sum":
            return self._calculate(sum, present(arguments[0]))
        if name in CALCULATIONS:
            return self._calculate(CALCULATIONS[name], *arguments)
        if name in EMPTY_GIVES_EMPTY:
            return None if None in arguments else EMPTY_GIVES_EMPTY[name](*arguments)
        return OTHERS[name](*arguments)

    def _calculate(self, calculation, *operands):
        if None in operands:
            return self._no_answer()
        try:
            result = calculation(*operands)
        except (ZeroDivisionError, OverflowError, ValueError):
            return self._no_answer()
        return self._no_answer() if isinstance(result, int) and not -(2**63) <= result < 2**63 else result

    def _no_answer(self):
        if self.strict:
            raise RunFailed
