"""Shows a stored definition, which names things by id, with their current names."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from chatrooms.expressions import ProblemError, Schema, display, display_template
from chatrooms.tables.queries.naming import shown
from commands.language import recipients


@dataclass(frozen=True)
class Namer:
    """Replaces ids by names, treating each key alike wherever it occurs. The id of something deleted is kept."""

    schema: Schema
    command_names: Mapping[str, str]

    def definition(self, stored: dict[str, Any]) -> dict[str, Any]:
        return self._part(
            stored,
            {
                "inputs": self._parts,
                "steps": self._parts,
                "actions": lambda actions: [self._action(action) for action in actions],
                "output": self.expression,
                "attachment_copies": self._parts,
            },
        )

    def _parts(self, stored: Any) -> Any:
        """Inputs, steps and the columns that they name, alone or in a list."""
        if isinstance(stored, list):
            return [self._parts(each) for each in stored]
        if not isinstance(stored, dict):
            return stored
        return self._part(stored, self._showers)

    @cached_property
    def _showers(self) -> Mapping[str, Callable[[Any], Any]]:
        expressions = ("where", "row", "value", "that", "condition", "in", "while", "limit", "inputs")
        return {
            **dict.fromkeys(("steps", "then", "else", "fields", "of", "like", "from", "to"), self._parts),
            **dict.fromkeys(expressions, self.expression),
            "table": self._table,
            "query": lambda query: shown(query, self.schema),
            "column": self._column,
            "key": lambda columns: [self._column(column) for column in columns],
            "order_by": lambda keys: [self._sort_key(key) for key in keys],
            "values": lambda values: {self._column(key): self.expression(each) for key, each in values.items()},
            **dict.fromkeys(("message", "subject"), lambda text: display_template(text, self.schema)),
            "recipients": lambda given: recipients.shown(given, self.schema),
            "command": lambda command_id: self.command_names.get(command_id, command_id),
        }

    def _action(self, stored: dict[str, Any]) -> dict[str, Any]:
        return self._part(
            stored,
            {"table": self._table, "values": lambda values: {self._column(key): each for key, each in values.items()}},
        )

    @staticmethod
    def _part(stored: dict[str, Any], showers: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
        return {
            key: showers[key](each) if key in showers and each is not None else each for key, each in stored.items()
        }

    def expression(self, stored: Any) -> Any:
        if isinstance(stored, dict):
            return {key: self.expression(each) for key, each in stored.items()}
        return display(stored, self.schema) if isinstance(stored, str) else stored

    def _table(self, table_id: str) -> str:
        with suppress(ProblemError):
            return self.schema.label(self.schema.table(table_id))
        return table_id

    def _column(self, column_id: str) -> str:
        table, column = self.schema.columns_by_id.get(column_id, (None, None))
        return table.label(column) if table and column else column_id

    def _sort_key(self, stored: str) -> str:
        sign, column_id = ("-", stored[1:]) if stored.startswith("-") else ("", stored)
        named = sign + self._column(column_id)
        table, _ = self.schema.columns_by_id.get(column_id, (None, None))
        reads_as_another = sign and table and any(column.name == named for column in table.columns)
        return stored if reads_as_another else named
