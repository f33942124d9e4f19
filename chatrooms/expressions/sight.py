"""What an expression may see of the data. The compiler gets every table and cell that it reads from here."""

from chatrooms.expressions.schema import Column, Table

ALWAYS, NEVER = "true", "false"


class Sight:
    """The whole data. A person's `Reader` overrides these to hide rows and cells."""

    is_careful = False
    """Whether no part of an expression may be worked out on a row before that row is known to be visible."""

    def source(self, table: Table) -> str:
        """The table's visible rows, for FROM. Their cells are as stored: see `shown_if`."""
        return table.relation

    def rows(self, table: Table) -> str:
        """As `source`, for rows that are then filtered or sorted."""
        return self.source(table)

    def source_for(self, table: Table, id_sql: str) -> str:
        """As `source`, where only the record with this id is wanted. The others may be left out."""
        return self.source(table)

    def hides_rows(self, table: Table) -> bool:
        return False

    def hides_cells(self, table: Table) -> bool:
        """Whether a visible row may store more than is shown, as a link to a hidden row does."""
        return False

    def visible(self, table: Table) -> Table:
        """The table without the columns that can be seen in no row."""
        return table

    def shown_if(self, column: Column, row_sql: str) -> str:
        """`ALWAYS`, `NEVER`, or a condition that holds when this row's cell can be seen."""
        return ALWAYS


WHOLE_DATA = Sight()
"""No rows or cells are hidden.

Used for what a table's managers saved: commands, triggers, rules and published columns.
"""
