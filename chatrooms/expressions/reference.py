"""The language's reference text, made from the function registry."""

from chatrooms.expressions.functions import FUNCTIONS

_FAMILIES = {
    "logic": "Logic",
    "numbers": "Numbers",
    "text": "Text",
    "dates": "Dates",
    "lists": "Lists",
    "records": "Other records",
    "people": "People",
}

_RULES = """\
References: $input.qty, $row.Stock, $row.[Unit price], $order.id, $user (.id .name .role \
.department), $now, $today. Links are followed: $row.Product.Price. A row and a link to it stand \
for each other. On a list, $lines.Amount is the list of values.
Literals: 12, 1.50, 'text' (always in single quotes), true, false, null, ['a', 'b'].
Operators: + - * / %, & (joins text), = != < <= > >=, in, not in, and, or, not.
Numbers are exact; / gives a decimal, which needs round, floor or ceil to go into an integer.
'' and null are both empty. Comparisons with an empty side are false; test with is_empty(x). \
Arithmetic on an empty fails a command: use coalesce(x, 0) where that is meant.
Date units: 'minute' 'hour' 'day' 'week' 'month' 'quarter' 'year'. Weeks start on Monday, weekday 1. \
$item is the item in filter, map, sort, any and all; \
inside a nested one, $outer is the item of the one around it.
related($row, 'Orders') lists the records that link to $row. Without links, match by value: \
matching('Orders', 'Code', $row.Code), lookup('Customers', 'Code', $row.Code).Name."""


def language_reference() -> str:
    """A short reference for a model's prompt."""
    signatures = (
        f"{title}: " + " ".join(f.signature for f in FUNCTIONS.values() if f.family == family)
        for family, title in _FAMILIES.items()
    )
    return "\n".join([_RULES, *signatures])


def function_tables() -> str:
    """The manual's section on functions, as Markdown."""
    lines = []
    for family, title in _FAMILIES.items():
        lines += [f"### {title}", "", "| Function | Gives | Example |", "| --- | --- | --- |"]
        lines += [
            f"| `{entry.signature}` | {entry.summary} | `{entry.example}` → `{entry.result}` |"
            for entry in FUNCTIONS.values()
            if entry.family == family
        ]
        lines.append("")
    return "\n".join(lines)
