"""What holds steps to one person's access rules, when they run as that person and not as a saved command."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from chatrooms.core.errors import Refusal
from chatrooms.expressions import WHOLE_DATA
from chatrooms.expressions.sight import ALWAYS
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.writes.edits.proposals import new_value_sql, proposed_sql
from chatrooms.tables.writes.engine.access_rules import statement_tests
from commands.language.compiling.context import Site
from commands.language.compiling.messages import worded_sql
from commands.language.steps.assignments import Assignment


def among_visible(site: Site, table: SnapshotTable | None, condition_sql: str) -> str:
    """The condition on the row `t`. It is never worked out on a hidden row, whose values an error could give away."""
    reader = site.function.reader
    shown = reader.row_shown_if(table, "t") if reader and table else ALWAYS
    return condition_sql if shown == ALWAYS else f"(CASE WHEN {shown} THEN {condition_sql} END)"


def cell_sql(site: Site, column: SnapshotColumn) -> str:
    reader = site.function.reader
    return reader.stored_cell(column, "t") if reader else f"t.{column.id}"


def sparing_hidden(site: Site, assignments: Iterable[Assignment]) -> list[Assignment]:
    """For an update: an empty value leaves a cell that only reads as empty."""
    reader = site.function.reader
    return [
        replace(each, sql=new_value_sql(reader, each.column, each.sql, row="t")) if reader else each
        for each in assignments
    ]


@contextmanager
def guarded(
    site: Site, table: SnapshotTable | None, assignments: Sequence[Assignment] | None, where_sql: str | None
) -> Iterator[None]:
    """Checks the write that the block emits. An insert has no `where_sql`, and a delete no `assignments`."""
    reader = site.function.reader
    if not (reader and table and reader.limits(table)):
        yield
        return
    relation = WHOLE_DATA.source(table)
    live = f"{relation} t JOIN {relation} live ON live.id = t.id AND ({where_sql})"
    if assignments is None:
        proposal = f"SELECT to_jsonb(live) AS before FROM {live}"
    else:
        cells = [f"{each.sql} AS {each.column.id}" for each in assignments]
        staged = f"(SELECT {', '.join(['NULL::integer AS position', *cells])}) staged"
        rows = f"{live} CROSS JOIN LATERAL {staged}" if where_sql else f"{staged} LEFT JOIN {relation} live ON false"
        proposal = proposed_sql(reader, table, rows, [each.column.id for each in assignments])
    held = site.function.declare("jsonb")
    site.emit(f"{held} := (SELECT jsonb_agg(to_jsonb(proposal)) FROM ({proposal}) proposal);")
    proposed = f"SELECT * FROM jsonb_to_recordset({held}) AS held (before jsonb, changes jsonb)"
    before, after = statement_tests(reader, table, proposed)
    _refuse_any(site, before)
    yield
    _refuse_any(site, after)


def _refuse_any(site: Site, tests: Iterable[tuple[str, Refusal]]) -> None:
    for rows_sql, refusal in tests:
        site.refuse_if(f"EXISTS (SELECT FROM {rows_sql})", refusal.code, worded_sql(refusal.message))
