"""A FROM clause that gains joins while the expressions over it are compiled."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from chatrooms.expressions.sight import ALWAYS

_OF_SUBTOTALS = {"sum": "sum", "count": "sum", "min": "min", "max": "max"}


@dataclass(eq=False)
class Frame:
    """``source`` under ``alias``. What an expression joins is at most one row, so it changes no total."""

    source: str
    alias: str
    takes_joins: bool = True
    is_outermost: bool = False
    """Whether it is worked out once for its statement, and not again for each row of another."""
    is_whole: bool = False
    """Whether all its rows are likely to be read. One pass over a related table then beats a lookup for each."""
    in_use: int = 0
    """How many expressions of its ``$item`` are being compiled."""
    _sources: dict[str, str] = field(default_factory=dict)
    _aliases: dict[Hashable, str] = field(default_factory=dict)
    _joins: dict[str, "str | _Totals"] = field(default_factory=dict)
    _related: dict[Hashable, "Frame"] = field(default_factory=dict)
    _totals: dict[Hashable, "_Totals"] = field(default_factory=dict)

    @property
    def sql(self) -> str:
        return " ".join([self.source, self.alias, *self.joins.values()])

    @property
    def joins(self) -> dict[str, str]:
        """The clause of each join, by its alias, in order."""
        return {alias: str(clause) for alias, clause in self._joins.items()}

    def holding(self, records: str) -> "Frame":
        """Notes that its own rows are records of this source, so that a link to one needs no join."""
        self._sources[self.alias] = records
        return self

    def record_at(self, link_sql: str, records: str) -> str | None:
        """The alias of the record, if the link is the id of one that is here already."""
        alias = link_sql.removesuffix(".id")
        return alias if self._sources.get(alias) == records else None

    def join_record(self, records: str, key: str, value_sql: str) -> str:
        """The alias of the record whose unique column ``key`` has this value."""
        alias = self.join((records, key, value_sql), lambda it: f"LEFT JOIN {records} {it} ON {it}.{key} = {value_sql}")
        self._sources[alias] = records
        return alias

    def join(self, key: Hashable, clause: Callable[[str], str]) -> str:
        if key not in self._aliases:
            self._aliases[key] = self._new_alias("j", len(self._aliases))
            self._joins[self._aliases[key]] = clause(self._aliases[key])
        return self._aliases[key]

    def related(self, key: Hashable, make: Callable[[str], "Frame"]) -> "Frame":
        """One frame for every mention of the same related records, so that one pass gives all their totals."""
        if key not in self._related:
            self._related[key] = make(self._new_alias("r", len(self._related)))
        return self._related[key]

    def total(self, related: "Frame", own_sql: str, wanted_sql: str, call: str, condition: str) -> str:
        """An aggregate over the rows of ``related`` whose ``own_sql`` equals ``wanted_sql`` here. NULL for no rows."""
        key = (related, own_sql, wanted_sql)
        if key not in self._totals:
            self._totals[key] = _Totals(self._new_alias("t", len(self._totals)), related, own_sql, wanted_sql)
            self._joins[self._totals[key].alias] = self._totals[key]
        totals = self._totals[key]
        return f"{totals.alias}.a{totals.calls.setdefault((call, condition), len(totals.calls))}"

    def _new_alias(self, letter: str, number: int) -> str:
        return f"_{self.alias.lstrip('_')}_{letter}{number}"


@dataclass
class _Totals:
    alias: str
    frame: Frame
    own_sql: str
    wanted_sql: str
    calls: dict[tuple[str, str], int] = field(default_factory=dict)

    def __str__(self) -> str:
        conditions = dict.fromkeys(condition for _, condition in self.calls)
        where = ALWAYS if ALWAYS in conditions else " OR ".join(conditions)
        calls = (
            f"{filtered(call, ALWAYS if condition == where else condition)} AS a{number}"
            for (call, condition), number in self.calls.items()
        )
        grouped = f"SELECT {self.own_sql} AS key, {', '.join(calls)} FROM {self.frame.sql} WHERE {where} GROUP BY 1"
        return f"LEFT JOIN ({grouped}) {self.alias} ON {self.alias}.key = {self.wanted_sql}"


def filtered(call: str, condition: str) -> str:
    return call if condition == ALWAYS else f"{call} FILTER (WHERE {condition})"


def of_subtotals(call: str) -> str | None:
    """The aggregate that makes the whole of this one's results for parts of the rows, if there is one."""
    name, _bracket, rest = call.partition("(")
    return None if rest.startswith("DISTINCT ") else _OF_SUBTOTALS.get(name)
