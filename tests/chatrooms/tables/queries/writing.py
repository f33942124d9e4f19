"""Short ways to write a query and to read its rows."""

from chatrooms.tables.queries.compiler import check_query, compile_query
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.sql import fetch_all


def query(source, where=None, by=None, having=None, order=None, limit=None, **select):
    """`by` maps each group's name to its value, or to its value and its fill. `order` is split at spaces."""
    groups = by and [
        {"name": name, "value": value}
        if isinstance(value, str)
        else {"name": name, "value": value[0], "fill": value[1]}
        for name, value in by.items()
    ]
    written = {
        "from": source,
        "where": where,
        "group_by": [] if by == {} else groups,
        "select": [{"name": name, "value": value} for name, value in select.items()] or None,
        "having": having,
        "order_by": order and order.split(),
        "limit": limit,
    }
    return {key: value for key, value in written.items() if value is not None}


def rows_of(person, written, inputs=None, *, careful=False, now=None):
    return fetch_all(compile_query(written, Reader(person.access, is_careful=careful), inputs, now=now).sql)


def problems_of(person, written, inputs=None):
    return check_query(written, Reader(person.access), inputs).problems
