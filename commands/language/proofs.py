"""Proving from a definition alone that whoever runs it passes a `read` rule, on the records that it reads.

What is known is the command's `run_if`, and the `where` that picked each record. What does not follow from those is
taken to be hidden.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from chatrooms.expressions import types
from chatrooms.expressions.functions import FUNCTIONS
from chatrooms.expressions.syntax.names import ROW_NAMES, free_names, item_as_row, walk
from chatrooms.expressions.syntax.nodes import Binary, Call, Field, Literal, Node, Unary
from chatrooms.expressions.syntax.parser import parse
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from commands.language.compiler import Compilation
from commands.language.compiling.function import Reading
from commands.language.problems import Location
from commands.language.readings import all_steps, expressions_of, place_of

Path = tuple[str, ...]

GIVEN = frozenset({"input", "user", "now", "today"})
_ROW = ("row",)
# The key of each kind of step that says which records its name stands for.
_SAME_RECORDS = {"let": "value", "for_each": "in", "update": "row", "delete": "row"}
_MOST_HOPS = 20


@dataclass(frozen=True)
class _Records:
    """Those that `path` leads to from `$row`, which met `where`. One that is `chosen` came from a link input."""

    where: Reading | None = None
    path: Path = _ROW
    chosen: bool = False


class _Facts:
    """Conditions that hold. Each comes with the path that its `$row` stands for."""

    def __init__(self, snapshot: Snapshot, conditions: list[tuple[Node, Path]]) -> None:
        self.same: dict[Path, Path] = {}
        for condition, row in conditions:
            if (sides := _equated(condition)) and any(_is_identity(snapshot, side) for side in sides):
                left, right = (self._canonical(side, row) for side in sides)
                if left != right:
                    self.same[left] = right
        self.clauses = [self._choices(condition, row) for condition, row in conditions]

    def imply(self, goal: Node, row: Path) -> bool:
        choices = self._choices(goal, row)
        return any(clause <= choices for clause in self.clauses) or any(
            len(parts := list(_split(choice, "and"))) > 1 and all(self.imply(part, row) for part in parts)
            for choice in _split(goal, "or")
        )

    def _choices(self, condition: Node, row: Path) -> frozenset[Hashable]:
        return frozenset(self._key(choice, row) for choice in _split(condition, "or"))

    def _key(self, node: Node, row: Path) -> Hashable:
        """The same for two expressions that are known to have one value."""
        if node.path:
            return self._canonical(node.path, row)
        children = tuple(self._key(child, row) for child in node.children)
        match node:
            case Literal():
                return node
            case Binary(operator="="):
                return frozenset(children)
            case Binary() | Unary():
                return type(node).__name__, node.operator, children
            case Call() | Field():
                return type(node).__name__, node.name, children
        return type(node).__name__, children

    def _canonical(self, path: Path, row: Path) -> Path:
        found: Path = ()
        for name in (*row, *path[1:]) if path[:1] == _ROW else path:
            found = (*found, name)
            while found in self.same:
                found = self.same[found]
        return found


class Proofs:
    def __init__(self, snapshot: Snapshot, compilation: Compilation, run_if: str) -> None:
        self.snapshot = snapshot
        self.of_runner = [(each, _ROW) for each in _split(parse(run_if), "and")] if run_if else []
        self.at = {(*each.called_at, *each.location): each for each in compilation.readings}
        steps = list(all_steps(compilation.steps))
        uses = Counter(step.get(key) for _at, step in steps for key in ("name", "index"))
        # A name that is set again, or that two blocks define, can hold anything.
        self.named = {
            step["name"]: (("definition", *at), step["kind"])
            for at, step in steps
            if step.get("name") and uses[step["name"]] == 1 and step["name"] not in ROW_NAMES
        }

    def was_chosen(self, reading: Reading, table: SnapshotTable) -> bool:
        """A link input takes only a record that the runner can see."""
        return all(records.chosen for records in self._records_read(reading, table, None))

    def may_read(self, reading: Reading, table: SnapshotTable, column: SnapshotColumn | None) -> bool:
        """Whether the runner passes the column's rule, or with no column the table's, in all that is read here."""
        rule = parse((column or table).read_rule)
        return all(
            (records.chosen and not column) or self._facts(records.where).imply(rule, records.path)
            for records in self._records_read(reading, table, column)
        )

    def _records_read(self, reading: Reading, table: SnapshotTable, column: SnapshotColumn | None) -> list[_Records]:
        if place_of(reading.location)[1] == "table":
            return [self._trace(_ROW, reading)]
        nodes = [node for expression in _in_terms_of_row(reading) for node in walk(expression)]
        searches = any(isinstance(node, Call) and FUNCTIONS[node.name].family == "records" for node in nodes)
        computes = any(self.snapshot.columns_by_id[each][1].is_computed for _table, each in reading.usage.columns)
        wanted = {each.id for each in ([column] if column else table.columns)}
        subjects = [node.subject for node in nodes if isinstance(node, Field) and node.name in wanted]
        if searches or computes or not subjects:
            return [_Records(path=("?",))]
        return [self._trace(subject.path, reading) for subject in subjects]

    def _trace(self, path: Path, reading: Reading) -> _Records:
        """Follow a path back through names and arguments, to the step or the input that picked its first record."""
        for _hop in range(_MOST_HOPS):
            name, rest = path[0] if path else "", path[1:]
            if name == "input" and reading.called_at:
                source, rest = self.at.get((*reading.called_at, "inputs", *rest[:1])), rest[1:]
            elif name == "input":
                return _Records(path=path, chosen=self.snapshot.columns_by_id.keys().isdisjoint(rest))
            elif picked := self._picking(name, reading):
                step_at, key = picked
                if where := self.at.get((*step_at, "where")):
                    return _Records(where, (*_ROW, *rest))
                source = self.at.get((*step_at, key))
            else:
                break
            if not (source and (found := _in_terms_of_row(source)) and found[0].path):
                break
            path, reading = (*found[0].path, *rest), source
        return _Records(path=("?",))

    def _picking(self, name: str, reading: Reading) -> tuple[Location, str] | None:
        """What gives a name its records, and the key there that may point to other records."""
        step_at, key = place_of(reading.location)
        if name == "row" and _is_field(reading):
            return (*reading.called_at, *reading.location[:-2]), "from"
        if name == "row" and key in ("table", "where", "order_by", "values"):
            return (*reading.called_at, "definition", *step_at), "row"
        if name in self.named and not reading.called_at:
            step_at, kind = self.named[name]
            return step_at, _SAME_RECORDS.get(kind, "")
        return None

    def _facts(self, where: Reading | None) -> _Facts:
        """A record that equals a `get`'s shows that the `get` found one, so that its `where` holds too."""
        gets = {name for name, (_at, kind) in self.named.items() if kind == "get"}
        fixed = GIVEN | {"row"} | (gets if where and not where.called_at else set())
        conditions: list[tuple[Node, Path]] = []
        waiting, seen = [(where, _ROW)], set[str]()
        while waiting and len(seen) < _MOST_HOPS:
            reading, row = waiting.pop()
            for expression in expressions_of(reading) if reading else ():
                for condition in (each for each in _split(expression, "and") if free_names(each) <= fixed):
                    conditions.append((condition, row))
                    for name in gets.intersection(side[0] for side in _equated(condition)) - seen:
                        seen.add(name)
                        waiting.append((self.at.get((*self.named[name][0], "where")), (name,)))
        return _Facts(self.snapshot, [*self.of_runner, *conditions])


def _is_field(reading: Reading) -> bool:
    """Of a `{from, fields}`, where `$item` and `$row` are both the item."""
    return len(reading.location) > 4 and reading.location[-2] == "fields"


def _in_terms_of_row(reading: Reading) -> list[Node]:
    return [item_as_row(each) if _is_field(reading) else each for each in expressions_of(reading)]


def _split(node: Node, operator: str) -> Iterator[Node]:
    if isinstance(node, Binary) and node.operator == operator:
        for side in node.children:
            yield from _split(side, operator)
    else:
        yield node


def _equated(condition: Node) -> list[Path]:
    if isinstance(condition, Binary) and condition.operator == "=" and condition.left.path and condition.right.path:
        return [condition.left.path, condition.right.path]
    return []


def _is_identity(snapshot: Snapshot, path: Path) -> bool:
    """Only a record or a person can stand in for what it equals. A date equals many moments."""
    _table, column = snapshot.columns_by_id.get(path[-1], (None, None))
    return bool(
        column and not column.is_computed and (column.link_table_id or snapshot.stored_type(column) == types.USER)
    )
