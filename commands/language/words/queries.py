"""Puts a query into plain words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from chatrooms.expressions import Schema
from chatrooms.expressions.syntax.names import item_as_row, with_children
from chatrooms.expressions.syntax.nodes import Call, Field, Node, Variable, Word
from chatrooms.tables.queries.checking import tree_of
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from commands.language.words.expressions import Speaker


def query_in_words(query: Mapping[str, Any], schema: Schema) -> list[str]:
    return list(QueryTeller(_speaker(schema)).sentences(query))


def filter_in_words(formula: str, schema: Schema) -> str:
    return _speaker(schema).condition(formula)


def _speaker(schema: Schema) -> Speaker:
    columns = (column for _table, column in schema.columns_by_id.values())
    say = Speaker(times=frozenset(column.name for column in columns if COLUMN_TYPES[column.type].has_date))
    return replace(say, user=say("you"))


@dataclass(frozen=True)
class QueryTeller:
    say: Speaker

    def sentences(self, query: Mapping[str, Any]) -> Iterator[str]:
        say, source, groups = self.say, query["from"], query.get("group_by")
        where = say(" where {0}", self._condition(query["where"])) if query.get("where") else ""
        if isinstance(source, str):
            yield say("Take the records of {table}{where}.", table=say.term(source), where=where)
        else:
            yield from self.sentences(source)
            yield say("Then take those rows{where}.", where=where)
        if query.get("search"):
            yield say("Keep those that hold the words {0}.", say.literal(query["search"]))
        if groups:
            yield say("Group them by {0}.", say.listed([self._column(group) for group in groups]))
        for group in groups or ():
            if group.get("fill"):
                yield say("Include every {0}, even one with no records.", say.term(group["name"]))
        if query.get("select"):
            shown = say.listed([self._column(entry) for entry in query["select"]])
            yield say("For each group, show {0}.", shown) if groups else say("Show {0}.", shown)
        if query.get("having"):
            yield say("Keep the rows where {0}.", self._condition(query["having"]))
        if query.get("order_by"):
            yield say("Sort by {0}.", say.sort_keys(query["order_by"]))
        if query.get("limit") is not None:
            yield say("Keep the first {0}.", query["limit"])

    def _column(self, entry: Mapping[str, Any]) -> str:
        tree = tree_of(entry["value"])
        name, value = self.say.term(entry["name"]), self.say.value(self._plain(tree))
        return name if name == value else self.say("{0} ({1})", name, value)

    def _condition(self, text: str) -> str:
        return self.say.condition(self._plain(tree_of(text)))

    def _plain(self, node: Node) -> Node:
        """A total is said of a column, and not of each item of a list of records."""
        match node:
            case Variable("rows"):
                return Word(self.say("records"))
            case Field(Variable("rows")):
                return replace(node, subject=Variable("row"))
            case Call("map", (Variable("rows"), value)):
                return self._plain(item_as_row(value))
            case Call("filter", (Variable("rows"), condition)):
                records = self.say("records where {0}", self.say.condition(self._plain(item_as_row(condition))))
                return Word(records)
        return with_children(node, [self._plain(child) for child in node.children])
