"""The check of a person's own writes against the access rules: before the write, and again after it.

Edits, bulk inserts, imports and undos come through here, and again when they are approved. Commands do not.
Steps that run once make the same tests around each of their statements.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import IntegrityError, transaction

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.errors.writes import CONSTRAINT_VIOLATION
from chatrooms.core.wording import lasting as _
from chatrooms.expressions import WHOLE_DATA, quote
from chatrooms.expressions.sight import ALWAYS
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.constraints import explain_broken_link
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_row
from chatrooms.tables.writes.engine.record_ids import last_record_id
from chatrooms.tables.writes.log.images import defaults_image, row_from_image

Propose = Callable[[SnapshotTable], str]
"""Gives a query of what a write is about to do to a table, with a row for each record.

Its columns are `position` (which a refusal names, unless it is null), `before` (the record's image, or null for an
insert) and `changes` (an image of the cells that the writer sets, or null for a delete).
"""

Test = tuple[str, Refusal]
"""FROM and WHERE clauses that find the rows `p` which break a rule, and the refusal if there are any."""


@contextmanager
def under_rules(
    reader: Reader, run_number: int, tables: Sequence[SnapshotTable], propose: Propose, *, is_undo: bool = False
) -> Iterator[None]:
    """Refuses the block's writes unless the rules allow them. Call it in an open run."""
    checks = [_Check(reader.careful, table, propose(table), is_undo) for table in tables if reader.limits(table)]
    if not checks:
        yield
        return
    for check in checks:
        _refuse_first(check.before())
    try:
        with transaction.atomic():
            yield
            for check in checks:
                check.after(run_number)
    except (IntegrityError, Refusal):
        # That a value is taken is told only to someone whose write the rules would have allowed.
        for check in checks:
            _refuse_first(check.as_proposed())
        raise


def statement_tests(reader: Reader, table: SnapshotTable, proposed: str) -> tuple[list[Test], list[Test]]:
    """For a program to make before and after one statement, which inserts at most one record."""
    check = _Check(reader.careful, table, proposed, is_undo=False, links_to_new=False)
    return [*check.before(), *check.as_proposed()], list(check.as_written())


def rule_refusal(table: SnapshotTable) -> Refusal:
    """The default message names the columns that decide whose a record is, but for those that may be hidden."""
    rules = f"{table.read_rule} {table.write_rule}"
    deciding = [column.name for column in table.columns if column.id in rules and not column.read_rule]
    default = (
        _("The rules of {table} do not let you make this change. They depend on {columns}.")
        if deciding
        else _("The rules of {table} do not let you make this change.")
    ).format(table=table.name, columns=", ".join(deciding))
    return FORBIDDEN(table.rule_message or default, table_id=table.id)


@dataclass(frozen=True)
class _Check:
    reader: Reader
    table: SnapshotTable
    proposed: str
    is_undo: bool
    links_to_new: bool = True
    """Whether the write's new records may link to one another."""

    def before(self) -> Iterator[Test]:
        """On the data as it stands, so that a write cannot grant itself the right to be made."""
        allowed = self._allowed(lambda column: f"coalesce(p.changes ? '{column.id}', false)")
        yield from self._test(allowed, "p.before", "p.before IS NOT NULL")
        if not self.is_undo:
            yield from self._visible_links()

    def after(self, run_number: int) -> None:
        """On what the log says was written, whatever was proposed."""
        allowed = self._allowed(self._unless_restored("w_old.{id} IS DISTINCT FROM w_row.{id}"))
        if allowed == ALWAYS:
            return
        written = f"SELECT * FROM {WHOLE_DATA.source(self.table)} WHERE id BETWEEN p.record_id AND p.last_id"
        if fetch_row(
            f"""SELECT 1 FROM (
                SELECT table_id, record_id, coalesce(last_id, record_id) AS last_id, before FROM writes_change
                WHERE run_number = {run_number:d} OFFSET 0) p,
            {row_from_image(self.table, self._start)} w_old, LATERAL ({written} OFFSET 0) w_row
            WHERE p.table_id = '{self.table.id}' AND ({allowed}) IS NOT TRUE LIMIT 1"""
        ):
            raise rule_refusal(self.table)

    def as_proposed(self) -> Iterator[Test]:
        """Stands in for `after` when the write could not be made, and finds the row at fault."""
        allowed = self._allowed(self._unless_restored("p.changes ? '{id}'"))
        return self._test(allowed, f"{self._start} || p.changes", "p.changes IS NOT NULL")

    def as_written(self) -> Iterator[Test]:
        """`after`, for one statement. The record that it inserted is the table's newest."""
        source = WHOLE_DATA.source(self.table)
        written = f"to_jsonb(w_new) FROM {source} w_new WHERE w_new.id"
        image = f"(SELECT {written} = coalesce((p.before->>'id')::bigint, (SELECT max(id) FROM {source})))"
        return self._test(self._allowed(self._unless_restored("p.changes ? '{id}'")), image, "p.changes IS NOT NULL")

    @property
    def _start(self) -> str:
        return f"coalesce(p.before, {quote(defaults_image(self.table))}::jsonb)"

    def _unless_restored(self, is_set: str) -> Callable[[SnapshotColumn], str]:
        """A delete takes a record's cells with it whatever their rules, and so its undo brings them all back."""
        template = f"p.before IS NOT NULL AND {is_set}" if self.is_undo else is_set
        return lambda column: template.format(id=column.id)

    def _allowed(self, is_set: Callable[[SnapshotColumn], str]) -> str:
        """A condition on `w_row`. What cannot be read cannot be written."""
        parts = [self._holds(self.table)]
        for column in self.table.columns:
            if column.is_writable and (holds := self._holds(column)) != ALWAYS:
                parts.append(f"(NOT ({is_set(column)}) OR {holds})")
        return " AND ".join(parts)

    def _holds(self, owner: SnapshotTable | SnapshotColumn) -> str:
        both = (self.reader.holds(self.table, rule, "w_row") for rule in (owner.read_rule, owner.write_rule))
        return " AND ".join(each for each in dict.fromkeys(both) if each != ALWAYS) or ALWAYS

    def _test(self, allowed: str, image: str, among: str) -> Iterator[Test]:
        if allowed != ALWAYS:
            rows = f"({self.proposed} OFFSET 0) p, {row_from_image(self.table, image)} w_row"
            yield f"{rows} WHERE {among} AND ({allowed}) IS NOT TRUE", rule_refusal(self.table)

    def _visible_links(self) -> Iterator[Test]:
        """A hidden record and a missing one are refused alike, and before any rule could tell them apart."""
        for column in self.reader.links_to_hidden(self.table):
            target = self.reader.snapshot.table(column.link_table_id or "")
            link = f"(p.changes->>'{column.id}')::bigint"
            known = f"EXISTS (SELECT FROM {self.reader.source(target)} w_target WHERE w_target.id = {link})"
            if target.id == self.table.id and self.links_to_new:
                added = f"SELECT count(*) FROM ({self.proposed}) added WHERE before IS NULL"
                last_id = last_record_id(target)
                known += f" OR {link} BETWEEN {last_id + 1} AND {last_id} + ({added})"
            yield (
                f"({self.proposed} OFFSET 0) p WHERE {link} IS NOT NULL AND NOT ({known})",
                CONSTRAINT_VIOLATION(explain_broken_link(self.reader.snapshot, self.table, column)),
            )


def _refuse_first(tests: Iterable[Test]) -> None:
    for rows_sql, refusal in tests:
        if found := fetch_row(f"SELECT p.position FROM {rows_sql} ORDER BY p.position LIMIT 1"):
            if found[0] is not None:
                refusal.extra["row"] = found[0]
            raise refusal from None
