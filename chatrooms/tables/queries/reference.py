"""The query language's reference, for a model's prompt and for the manual. Both are made from the definitions."""

import json
from functools import cache

from chatrooms.expressions.functions import FUNCTIONS
from chatrooms.expressions.syntax.names import ACROSS_ROWS
from chatrooms.tables.queries.schemas import Query

EXAMPLES = [
    {
        "from": "Loans",
        "where": "$row.Out >= date_add(start_of($today, 'year'), -1, 'year')",
        "group_by": [
            {"name": "Shelf", "value": "$row.Book.Shelf"},
            {"name": "Month", "value": "start_of($row.Out, 'month')"},
        ],
        "select": [
            {"name": "Fees", "value": "sum(map($rows, $item.Days * $item.Rate))"},
            {"name": "Late", "value": "count(filter($rows, $item.Late))"},
            {"name": "Place", "value": "rank($row.Fees, $row.Month)"},
        ],
        "having": "$row.Place <= 3",
        "order_by": ["Month", "-Fees"],
    },
    {
        "from": "Books",
        "where": "not any(related($row, 'Loans'), $item.Late)",
        "select": [
            {"name": "Title", "value": "$row.Title"},
            {"name": "Days out", "value": "sum(related($row, 'Loans').Days)"},
        ],
    },
]

_RULES = """\
from is a table or a query. where tests $row. group_by and select are lists of {name, value}; a value is an expression.
Without group_by each record is a row and select reads $row (left out: all columns). With group_by ([] = one row in \
all) the groups are the first columns, and select totals $rows, the group's records: count($rows), sum($rows.X), avg, \
median, min, max, count_distinct. There $row has only the groups and earlier columns. group_by alone gives \
distinct values.
count counts empty items too; count_distinct does not. Arithmetic on an empty is empty, and totals skip it: write \
coalesce($item.Discount, 0). sum($rows.Order.Freight) adds an order once for each line; \
sum(distinct($rows.Order).Freight) once.
having tests the result's columns as $row.Name. order_by lists their names, -Name for descending; empties come last.
There are no joins. Start from the table that has one record for each thing to list or add up, and follow links. To \
keep records that nothing links to, start from their table and total related($row, 'Table').
Only groups that have records appear. On a date group, "fill": true or {"from": "'2026-01-01'", "to": "$today"} \
adds the missing periods.
A datetime compared with a date goes by its day. Division by zero is empty. Group by a link, not by its name, if names \
can repeat."""


def across_rows() -> list[tuple[str, str]]:
    return [(FUNCTIONS[name].signature, FUNCTIONS[name].summary) for name in ACROSS_ROWS]


@cache
def query_reference() -> str:
    """It goes with the reference for expressions. The same text every time, so that a provider can cache it."""
    keys = [(info.alias or name) + ("" if info.is_required() else "?") for name, info in Query.model_fields.items()]
    return "\n".join(
        [
            f"A query is {{{', '.join(key for key in keys if key != 'search?')}}}. {_RULES}",
            "Across the result's rows, in select or having; each `within` value splits the rows into separate sets:",
            *(f"- {signature}: {summary}" for signature, summary in across_rows()),
            *(json.dumps(example, separators=(",", ":")) for example in EXAMPLES),
        ]
    ).replace("`", "")
