"""The syntax tree. Two trees are equal whatever their positions in the text."""

from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property


@dataclass(frozen=True)
class Node:
    start: int = field(default=0, compare=False, kw_only=True)
    end: int = field(default=0, compare=False, kw_only=True)

    @property
    def children(self) -> tuple["Node", ...]:
        return ()

    @property
    def path(self) -> tuple[str, ...]:
        """The names in a plain reference such as ``$row.Product.Price``. Any other node has none."""
        return ()

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children), default=0)


@dataclass(frozen=True)
class Literal(Node):
    value: str | int | Decimal | bool | None


@dataclass(frozen=True)
class Variable(Node):
    name: str

    @property
    def path(self) -> tuple[str, ...]:
        return (self.name,)


@dataclass(frozen=True)
class Word(Node):
    """A name with no ``$`` and no quotes. It is parsed only so that it gets a useful hint."""

    text: str


@dataclass(frozen=True)
class Field(Node):
    """``subject.name``. ``dot`` is where ``.name`` starts."""

    subject: Node
    name: str
    bracketed: bool = False
    dot: int = field(default=0, compare=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.subject,)

    @property
    def path(self) -> tuple[str, ...]:
        start = self.subject.path
        return (*start, self.name) if start else ()


@dataclass(frozen=True)
class ListOf(Node):
    items: tuple[Node, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.items


@dataclass(frozen=True)
class Call(Node):
    name: str
    arguments: tuple[Node, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.arguments


@dataclass(frozen=True)
class Unary(Node):
    """``-`` or ``not``."""

    operator: str
    operand: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)


@dataclass(frozen=True)
class Binary(Node):
    operator: str
    left: Node
    right: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.left, self.right)
