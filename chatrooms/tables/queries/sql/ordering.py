"""`order_by`: the names of a result's columns, or of what a record holds."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from chatrooms.expressions import ProblemError, Scope, Term, did_you_mean, types
from chatrooms.tables.queries.checking import Checking, tree_of
from chatrooms.tables.queries.report import Location
from chatrooms.tables.reads.computed import ROW
from chatrooms.tables.reads.indexes import Wish
from chatrooms.tables.reads.paging import SortKey, as_numbered, id_key, sort_key
from chatrooms.tables.schema.snapshot import SnapshotTable

_SQL_HABIT = re.compile(r"(?i)^-?\$|\s(asc|desc)$")


@dataclass(frozen=True)
class Ordering:
    checking: Checking
    columns: Mapping[str, Term]
    """The result's own. They come before a record's."""
    table: SnapshotTable | None
    """Where each row is one of its records."""
    scope: Scope
    """The scope in which `$row` is that record."""
    lift: Callable[[Term], Term] = lambda term: term
    """Makes a record's value readable where the result is sorted."""

    def keys(self, location: Location, terms: list[str]) -> tuple[list[SortKey], list[str]]:
        """The keys, and the terms as they are stored."""
        names = {*self.columns, *(each.name for each in (self.table.columns if self.table else ()))}
        keys: list[SortKey] = []
        stored = []
        for index, term in enumerate(terms):
            sign = "-" if term.startswith("-") and term not in names else ""
            try:
                path, value = self._value((*location, index), term.removeprefix(sign), names)
            except ProblemError as error:
                habit = _('Write a name alone, with a minus sign for the highest first: "-Sales".')
                problem = replace(error.problem, hint=habit) if _SQL_HABIT.search(term) else error.problem
                self.checking.report.found.append(((*location, index), problem))
                continue
            if not keys and self.table and value.source.column:
                self.checking.indexes.add(Wish("desc" if sign else "asc", *value.source.column))
            key = sort_key(value, bool(sign), self.checking.snapshot.time_zone)
            keys.append(id_key(bool(sign)) if value.sql == id_key().sql else replace(key, path=path))
            stored.append(sign + path)
        return keys, stored

    def _value(self, location: Location, name: str, names: set[str]) -> tuple[str, Term]:
        snapshot, table = self.checking.snapshot, self.table
        if name in self.columns:
            return name, as_numbered(snapshot, self.columns[name])
        if table and name == "id" and name not in names:
            return name, self.lift(Term(f"{ROW}.id", types.INTEGER, True))
        is_path = bool(table and re.search(r"[.\[]", name))
        if table and (name in names or name in table.value_keys):
            written = f"$row.{table.column(name).id}"
        elif is_path and not _SQL_HABIT.search(name):
            written = f"$row.{name}"
        else:
            written = ""
        if not tree_of(written).path:
            message = _("There is no column '{name}' to sort by.").format(name=name)
            is_value = re.search(r"[.(]", name)
            hint = _("Give the value a name in select, and sort by that.") if is_value else None
            error = "syntax_error" if is_path else "unknown_column"
            raise ProblemError(error, message, hint or did_you_mean(name, sorted(names)))
        compiled = self.checking.value(location, written, self.scope)
        return compiled.stored.removeprefix("$row."), self.lift(as_numbered(snapshot, compiled.term))
