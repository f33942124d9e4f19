"""From a query's JSON to its problems, its stored form and one SQL statement."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from django.utils.translation import gettext as _

from chatrooms.expressions import Scope, Value, sql, types
from chatrooms.tables.queries import limits
from chatrooms.tables.queries.checking import Checking, TooLarge
from chatrooms.tables.queries.compiled import CompiledQuery, Json, ResultColumn
from chatrooms.tables.queries.inputs import typed_inputs
from chatrooms.tables.queries.report import Location
from chatrooms.tables.queries.sql import sources
from chatrooms.tables.queries.sql.grouped import Grouped
from chatrooms.tables.queries.sql.stages import Stage
from chatrooms.tables.queries.sql.ungrouped import Listing, Ungrouped
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import Snapshot

__all__ = ["CompiledQuery", "ResultColumn", "check_in_scope", "check_query", "compile_query"]

_CLOCK = Value("statement_timestamp()", types.DATETIME, True)
_IN_ORDER = ("where", "search", "group_by", "select", "having", "order_by", "limit")


def compile_query(
    query: Json, reader: Reader, inputs: Json | None = None, *, now: datetime | None = None
) -> CompiledQuery:
    """As `check_query`, but a faulty query is refused with the report."""
    compiled = check_query(query, reader, inputs, now=now)
    if compiled.report.found:
        raise compiled.report.refusal()
    return compiled


def check_query(
    query: Json, reader: Reader, inputs: Json | None = None, *, now: datetime | None = None
) -> CompiledQuery:
    """With this person's rights. No problem depends on a record. `now` fixes the time that the SQL goes by."""
    scope = reader.scope()
    clock = Value(f"'{now.isoformat()}'::timestamptz", types.DATETIME, True) if now else _CLOCK
    scope = scope.bind("input", typed_inputs(inputs or {}, scope))
    compiled = check_in_scope(query, reader.snapshot, scope.bind("now", clock) if now else scope)
    if not compiled.report.found:
        # Formulas and rules may read the time too, so it is looked for in the SQL.
        for each in {clock, _CLOCK}:
            today = sql.local_date(each, reader.snapshot.time_zone).sql
            compiled.uses_today |= today in compiled.sql
            compiled.uses_now |= each.sql in compiled.sql.replace(today, "")
    return compiled


def check_in_scope(query: object, snapshot: Snapshot, scope: Scope) -> CompiledQuery:
    """With the sight and the variables of a caller that has its own, such as a command."""
    checking, compiled = Checking(snapshot, scope.lenient()), None
    with suppress(TooLarge):
        compiled = _compile(checking, query, ())
    compiled = compiled or CompiledQuery(checking.report)
    return replace(compiled, usage=checking.usage, indexes=checking.indexes)


def _compile(checking: Checking, raw: object, location: Location) -> CompiledQuery | None:
    if len(location) >= limits.DEPTH:
        message = _("Queries can be nested at most {most} deep.").format(most=limits.DEPTH)
        checking.report.add(location, "limit_exceeded", message)
        return None
    query, faulty = checking.report.read(raw, location)
    if query is None or not isinstance(raw, Mapping):
        return None
    if isinstance(raw["from"], Mapping):
        inner = _compile(checking, raw["from"], (*location, "from"))
        source = sources.of_query(checking, inner) if inner else None
    else:
        inner, source = None, sources.of_table(checking, (*location, "from"), raw["from"])
    if source is None:
        return None
    kind: type[Stage] = Ungrouped if query.group_by is None else Grouped
    if is_misshapen := not faulty.isdisjoint({"group_by", "select"}):
        # What reads the columns would only complain that they are missing.
        query, kind = query.model_copy(update=dict.fromkeys(("group_by", "select", "having", "order_by"))), Ungrouped
    elif not location and Listing.suits(query, source):
        kind = Listing
    checking.selected = frozenset(entry.name for entry in query.select or ())
    stage = kind(checking, location, query, source, is_outermost=not location)
    compiled = stage.compile()
    written = {"search": query.search, **stage.stored, "limit": query.limit}
    stored = {"from": inner.stored if inner else source.table.id}
    stored |= {key: written[key] for key in _IN_ORDER if written.get(key) not in (None, "")}
    return None if is_misshapen else replace(compiled, stored=stored, table=source.table, limit=query.limit)
