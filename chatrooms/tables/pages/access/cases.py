"""The common cases that a rule is made of, and a rule in plain words."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from chatrooms.expressions import field_text, parse, print_expression, text_literal
from chatrooms.expressions.syntax.nodes import Binary, Literal, Node
from chatrooms.tables import permissions
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.reads.descriptions import value_kind
from chatrooms.tables.schema.snapshot import SnapshotTable

_LINKS_FOLLOWED = 2
_MOST_PEOPLE = 30

_say_condition: Callable[[str], str]


def say_conditions_with(say: Callable[[str], str]) -> None:
    """`say` puts a condition on `$row` and `$user` into words. The wording of expressions is in a layer above."""
    global _say_condition
    _say_condition = say


@dataclass(frozen=True)
class Case:
    condition: str
    words: str


@dataclass(frozen=True)
class Cases:
    """What a manager of this table can choose from. A rule allows whoever any of its cases allows."""

    sheet: Sheet

    @cached_property
    def people(self) -> list[Case]:
        paths = sorted(self._paths_to_people(self.sheet.table, _LINKS_FOLLOWED), key=len)[:_MOST_PEOPLE]
        return [
            Case(
                f"$row{''.join(map(field_text, path))} = $user",
                _("The person in the record’s “{column}”").format(column=" › ".join(path)),
            )
            for path in paths
        ]

    @cached_property
    def groups(self) -> list[Case]:
        return [
            Case(f"in_group({text_literal(name)})", _("Everyone in the group “{group}”").format(group=name))
            for name in sorted(group.name for group in self.sheet.snapshot.groups)
        ]

    def in_words(self, rule: str) -> list[str]:
        """Whom a rule allows, one line for each case. The rule names things as `display` does."""
        parts = [part for part in _alternatives(parse(rule or "true")) if part != Literal(False)]
        if Literal(True) in parts:
            return [_("Everyone")]
        known = {case.condition: case.words for case in self.people + self.groups}
        said = [
            known.get(text) or _("Anyone, when {condition}").format(condition=_say_condition(text))
            for text in map(print_expression, parts)
        ]
        return said or [_("Only the table’s managers")]

    def _paths_to_people(self, table: SnapshotTable, links_left: int) -> Iterator[tuple[str, ...]]:
        snapshot = self.sheet.snapshot
        for column in table.columns:
            name = table.value_keys[column.id]
            if value_kind(snapshot, column).holds_user:
                yield (name,)
            elif column.link_table_id and links_left:
                target = snapshot.table(column.link_table_id)
                if permissions.can_manage(self.sheet.access, target):
                    yield from ((name, *rest) for rest in self._paths_to_people(target, links_left - 1))


def _alternatives(node: Node) -> list[Node]:
    if isinstance(node, Binary) and node.operator == "or":
        return _alternatives(node.left) + _alternatives(node.right)
    return [node]
