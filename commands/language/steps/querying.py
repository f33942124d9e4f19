"""The `query` step."""

from functools import reduce
from typing import ClassVar, Literal

from django.utils.translation import gettext as _
from pydantic import ValidationError

from chatrooms.expressions import WHOLE_DATA, Term, Value, sql, types
from chatrooms.tables.queries.compiled import CompiledQuery
from chatrooms.tables.queries.compiler import check_in_scope
from chatrooms.tables.queries.schemas import Query
from chatrooms.tables.queries.sql.sources import object_sql
from chatrooms.tables.reads.computed import ROW
from commands.language.compiling.context import UNKNOWN, Site
from commands.language.parts import Unread
from commands.language.problems import Position
from commands.language.steps.base import Step
from commands.language.words.expressions import Speaker
from commands.language.words.queries import QueryTeller


class QueryStep(Step):
    """A list of the rows of a `query` {from, where?, group_by?, select?, having?, order_by?, limit?}, whose columns
    are their fields. `select` totals a group's `$rows`; `having` and `order_by` read the result's columns."""

    example: ClassVar = {
        "name": "sales",
        "query": {
            "from": "Order lines",
            "group_by": [{"name": "Product", "value": "$row.Product"}],
            "select": [{"name": "Sold", "value": "sum($rows.Qty)"}],
            "order_by": ["-Sold"],
        },
    }

    kind: Literal["query"]
    query: Unread[Query]

    def compile(self, site: Site) -> None:
        place = site.at("query")
        compiled = check_in_scope(self.query, site.function.snapshot, site.scope)
        for location, problem in compiled.report.found:
            position = Position(start=problem.start, end=problem.end) if problem.end else None
            at = (*place.location, *location)
            site.frame.report.error(at, problem.error, problem.message, problem.hint, position=position)
        place.record(compiled.usage)
        rows = UNKNOWN
        if not compiled.report.found:
            place.store(compiled.stored)
            site.function.lookups.append(compiled.usage.lookups)
            item = _item(compiled, site.time_zone)
            rows = site.variable(types.ListType(item.type))
            listed = sql.list_from_query(compiled.selecting(f"{item.sql} AS item"), item.type)
            site.emit(f"{rows.sql} := {sql.bounded(listed).sql};")
        if self.name is None:
            site.advise(
                "unused_result", _("This `{kind}` has no name, so nothing can use its result.").format(kind=self.kind)
            )
        else:
            site.frame.ledger.made_to_be_read.append(site.define(self.name, rows))

    def words(self, say: Speaker) -> str:
        try:
            written = Query.model_validate(self.query).model_dump(by_alias=True)
        except ValidationError:
            return say.sentence(say("Run a query"), self.name, several=True)
        naming = [say("Call the rows {0}.", say.name(self.name))] if self.name else []
        sentences = [*QueryTeller(say).sentences(written), *naming]
        return reduce(lambda said, more: say("{sentences} {next}", sentences=said, next=more), sentences)


def _item(compiled: CompiledQuery, time_zone: str) -> Value:
    """With neither groups nor `select`, the rows are records, as those of a `find` are."""
    if compiled.has_all_columns:
        record = f"(SELECT _r FROM {WHOLE_DATA.source(compiled.table)} _r WHERE _r.id = {ROW}.id)"
        return Term(record, compiled.table.row_type)
    shape = types.ObjectType(tuple((each.name, each.type) for each in compiled.columns))
    return Term(object_sql(compiled.columns, time_zone), shape)
