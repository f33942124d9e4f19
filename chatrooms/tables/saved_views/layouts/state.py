"""Between the grid's state, which is an address, and a saved view, which is a query and a layout."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.http import QueryDict

from chatrooms.expressions import parse
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.summarize.paths import Paths
from chatrooms.tables.summarize.recognising import recognise_filter


def query_of(view: View) -> dict[str, Any]:
    given = {**view.selection, "order_by": ["-" * descending + field.sort_path for field, descending in view.sorts]}
    return {"from": view.sheet.table.id} | {key: value for key, value in given.items() if value}


def arrangement(sheet: Sheet, state: str) -> str:
    """All of a grid's state that no query holds, such as widths and groups, for the columns that the sheet has."""
    view = View.read(sheet, QueryDict(state))
    return replace(view, conditions=(), match_any=False, formula="", sorts=(), search="", saved_id=None).query


def can_sort_by(sheet: Sheet, term: str) -> bool:
    path = term.removeprefix("-")
    field = sheet.fields.get(path.partition(".")[0])
    return field is not None and path in (field.id, field.sort_path)


def state_of(sheet: Sheet, query: Mapping[str, Any], layout: Mapping[str, Any]) -> View:
    """`query` is stored by ids, and the sheet's reader may run it."""
    given = QueryDict(layout.get("state", ""), mutable=True)
    given.setlist("sort", [term.partition(".")[0] for term in query.get("order_by") or ()])
    given["q"] = query.get("search") or ""
    view = View.read(sheet, given)
    if not query.get("where"):
        return view
    conditions, match_any, formula = recognise_filter(sheet, Paths(sheet, most_routes=1), parse(query["where"]))
    return replace(view, conditions=tuple(conditions), match_any=match_any, formula=formula)
