"""What checking a query gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from chatrooms.expressions import Usage, types
from chatrooms.expressions.sight import ALWAYS
from chatrooms.expressions.values import ColumnKey
from chatrooms.tables.queries.report import Report
from chatrooms.tables.reads.computed import ROW
from chatrooms.tables.reads.indexes import Wish
from chatrooms.tables.reads.paging import SortKey, order_sql
from chatrooms.tables.schema.snapshot import SnapshotTable

Json = Mapping[str, Any]


@dataclass(frozen=True)
class ResultColumn:
    name: str
    type: types.Type
    sql: str
    """The SQL of the column's value in the row `t`."""
    is_group: bool = False
    unit: str | None = None
    """For a group made by `start_of`."""
    source: ColumnKey | None = None
    """The column of a table whose values it holds unchanged."""


@dataclass
class CompiledQuery:
    """The result is the rows `t` of `source` that meet `condition`, in the order of `keys`, up to `limit`.

    With problems, nothing else means anything.
    """

    report: Report
    stored: dict[str, Any] = field(default_factory=dict)
    """With tables, columns and groups named by id."""
    table: SnapshotTable = None  # type: ignore[assignment]
    """The one at the bottom of `from`."""
    columns: tuple[ResultColumn, ...] = ()
    source: str = ""
    condition: str = ALWAYS
    keys: list[SortKey] = field(default_factory=list)
    """No two rows are equal in all of them."""
    limit: int | None = None
    is_grouped: bool = False
    has_records: bool = False
    """Whether each row stands for a record of `table`, and has its `id` and `version`."""
    is_listing: bool = False
    """Whether `t` is the record itself."""
    has_all_columns: bool = False
    """Whether its columns are whichever the table has."""
    usage: Usage = field(default_factory=Usage)
    """The tables and columns that the query names. Those that rules bring in are found from its SQL."""
    uses_now: bool = False
    uses_today: bool = False
    indexes: set[Wish] = field(default_factory=set)

    @property
    def problems(self) -> list[dict[str, Any]]:
        return self.report.as_json()

    @cached_property
    def sql(self) -> str:
        return self.selecting(", ".join(column.sql for column in self.columns))

    def selecting(self, values_sql: str, joins_sql: str = "") -> str:
        """The whole result, with these values of each row."""
        order = f" ORDER BY {order_sql(self.keys)}" if self.keys else ""
        limit = "" if self.limit is None else f" LIMIT {self.limit}"
        return f"SELECT {values_sql} FROM {self.source} {ROW} {joins_sql} WHERE {self.condition}{order}{limit}"
