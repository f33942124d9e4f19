"""A run's state: a tree of small JSON nodes that knows which of them changed since the last commit.

A step keeps its progress in its own node. When a run is taken on, the unfinished steps start again
from their first line and read from their nodes how far they had got.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson


class Node:
    __slots__ = ("children", "memory", "name", "number", "parent", "stored", "values")

    def __init__(self, memory: "Memory", number: int, parent: "Node | None", name: str) -> None:
        self.memory = memory
        self.number = number
        self.parent = parent
        self.name = name
        self.values: dict[str, Any] = {}
        self.children: dict[str, Node] = {}
        self.stored = False
        memory.size += 1
        if parent:
            parent.children[name] = self

    def get(self, key: str, default: Any = None) -> Any:
        return self.values.get(key, default)

    def set(self, **values: Any) -> None:
        self.values.update(values)
        self.memory.changed.add(self)

    def pop(self, key: str) -> Any:
        if key in self.values:
            self.memory.changed.add(self)
        return self.values.pop(key, None)

    def child(self, name: str) -> "Node":
        node = self.children.get(name)
        if node is None:
            self.memory.last_number += 1
            node = Node(self.memory, self.memory.last_number, self, name)
            self.memory.changed.add(node)
        return node

    def clear(self) -> None:
        for child in list(self.children.values()):
            child.drop()
        self.values = {}
        self.memory.changed.add(self)

    def drop(self) -> None:
        if self.children:
            self.clear()
        self.memory.size -= 1
        self.memory.changed.discard(self)
        if self.stored:
            self.memory.dropped.append(self.number)
        if self.parent:
            del self.parent.children[self.name]

    def descendants(self) -> "Iterator[Node]":
        """Innermost first."""
        for child in list(self.children.values()):
            yield from child.descendants()
            yield child

    def lineage(self) -> "Iterator[Node]":
        node: Node | None = self
        while node:
            yield node
            node = node.parent


class Memory:
    def __init__(self, rows: Iterable[tuple[int, str]]) -> None:
        """`rows` are in number order, which puts parents before their children and siblings in order of age."""
        self.changed: set[Node] = set()
        self.dropped: list[int] = []
        self.size = 0
        self.root = Node(self, 0, None, "")
        self.last_number = 0
        nodes = {0: self.root}
        for number, content in rows:
            parent, name, values = orjson.loads(content)
            if number:
                nodes[number] = Node(self, number, nodes[parent], name)
            nodes[number].values, nodes[number].stored = values, True
            self.last_number = number

    def take_changes(self) -> tuple[dict[int, str], list[int]]:
        """The rows to write and the numbers to delete."""
        rows = {}
        for node in self.changed:
            node.stored = True
            rows[node.number] = orjson.dumps([node.parent and node.parent.number, node.name, node.values]).decode()
        dropped, self.changed, self.dropped = self.dropped, set(), []
        return rows, dropped
