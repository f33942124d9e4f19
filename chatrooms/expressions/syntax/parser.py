"""Text to syntax tree."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache

from django.utils.translation import gettext as _
from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from chatrooms.core.json import UNSTORABLE
from chatrooms.expressions import limits
from chatrooms.expressions.problems import ProblemError
from chatrooms.expressions.syntax.errors import explain
from chatrooms.expressions.syntax.nodes import Binary, Call, Field, ListOf, Literal, Node, Unary, Variable, Word

TEXT_PATTERN = r"'(?:[^']|'')*'"
# Thai, Hindi and other scripts write vowels as marks, which `\w` leaves out.
_MARKS = "".join(char for char in map(chr, range(0x300, 0x3100)) if unicodedata.category(char).startswith("M"))
FIELD_PATTERN = rf"\.(?:\w[\w{_MARKS}]*|\[(?:\\[\s\S]|[^\]\\])*\])"
COLUMN_ID = re.compile(r"col_[0-9a-f]{1,32}")

_CONSTANTS = {"true": True, "false": False, "null": None}

_GRAMMAR = rf"""
?either: both | either OR both -> binary
?both: negation | both AND negation -> binary
?negation: comparison | NOT negation -> unary
?comparison: joined | joined (COMPARE | IN | NOT_IN) joined -> binary
?joined: sum | joined AMPERSAND sum -> binary
?sum: product | sum (PLUS | MINUS) product -> binary
?product: signed | product TIMES signed -> binary
?signed: path | MINUS signed -> unary
?path: atom | path FIELD -> field
?atom: NUMBER -> number
    | TEXT -> text
    | VARIABLE -> variable
    | WORD -> word
    | WORD "(" items CLOSE -> call
    | OPEN_LIST items CLOSE_LIST -> list_of
    | "(" either CLOSE -> group
items: (either ("," either)*)?

OR.2: /or\b/i
AND.2: /and\b/i
NOT_IN.3: /not\s+in\b/i
NOT.2: /not\b/i
IN.2: /in\b/i
COMPARE: /==|!=|<=|>=|=|<|>/
AMPERSAND: "&"
PLUS: "+"
MINUS: "-"
TIMES: "*" | "/" | "%"
CLOSE: ")"
OPEN_LIST: "["
CLOSE_LIST: "]"
NUMBER.2: /[0-9]+(\.[0-9]+)?/
TEXT: /{TEXT_PATTERN}/
VARIABLE: /\$\w+/
FIELD: /{FIELD_PATTERN}/
WORD: /\w+/
%ignore /\s+/
"""


@lru_cache(maxsize=1024)
def parse(text: str) -> Node:
    """Raises ProblemError for the first syntax error, or for a limit."""
    check_text(text)
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        raise explain(text, error) from None
    assert isinstance(tree, Node)
    return tree


def check_text(text: str) -> None:
    # An id counts as one character, so that storing by id never pushes a text past the limit.
    longest_id = len("col_") + 32
    if len(text) > limits.MAX_CHARACTERS * longest_id or len(COLUMN_ID.sub("c", text)) > limits.MAX_CHARACTERS:
        raise ProblemError(
            "limit_exceeded",
            _("An expression may have at most {most} characters.").format(most=f"{limits.MAX_CHARACTERS:,}"),
            _("Split it into several variables or computed columns."),
            end=len(text),
        )
    if found := UNSTORABLE.search(text):
        message = _("The character U+{code} cannot be stored.").format(code=f"{ord(found[0]):04X}")
        raise ProblemError("syntax_error", message, None, *found.span())


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="either", parser="lalr", lexer="basic", transformer=_Builder())


def _span(first: Token | Node, last: Token | Node | None = None) -> dict[str, int]:
    last = first if last is None else last
    start = first.start if isinstance(first, Node) else first.start_pos
    end = last.end if isinstance(last, Node) else last.end_pos
    return {"start": start or 0, "end": end or 0}


def _shallow(node: Node) -> Node:
    if node.depth > limits.MAX_DEPTH:
        raise ProblemError(
            "limit_exceeded",
            _("An expression may nest or chain at most {most} operations.").format(most=limits.MAX_DEPTH),
            _("Split it up, or write `x in [a, b]` for a long run of `or`."),
            **_span(node),
        )
    return node


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    """Builds nodes while the parser reduces, so that deep input never recurses."""

    def number(self, token: Token) -> Node:
        if len(token) > limits.MAX_DIGITS:
            message = _("A number may have at most {most} digits.").format(most=limits.MAX_DIGITS)
            raise ProblemError("limit_exceeded", message, None, **_span(token))
        return Literal(Decimal(token) if "." in token else int(token), **_span(token))

    def text(self, token: Token) -> Node:
        return Literal(token[1:-1].replace("''", "'"), **_span(token))

    def variable(self, token: Token) -> Node:
        return Variable(token[1:], **_span(token))

    def word(self, token: Token) -> Node:
        if token.lower() in _CONSTANTS:
            return Literal(_CONSTANTS[token.lower()], **_span(token))
        return Word(str(token), **_span(token))

    def field(self, subject: Node, token: Token) -> Node:
        bracketed = token.startswith(".[")
        name = re.sub(r"\\([\\\]])", r"\1", token[2:-1]) if bracketed else token[1:]
        dot = token.start_pos or 0
        return _shallow(Field(subject, name, bracketed, dot, **_span(subject, token)))

    def items(self, *items: Node) -> tuple[Node, ...]:
        return items

    def group(self, inner: Node, _close: Token) -> Node:
        return inner

    def list_of(self, opening: Token, items: tuple[Node, ...], close: Token) -> Node:
        return _shallow(ListOf(items, **_span(opening, close)))

    def call(self, name: Token, arguments: tuple[Node, ...], close: Token) -> Node:
        return _shallow(Call(name.lower(), arguments, **_span(name, close)))

    def unary(self, operator: Token, operand: Node) -> Node:
        return _shallow(Unary(operator.lower(), operand, **_span(operator, operand)))

    def binary(self, left: Node, operator: Token, right: Node) -> Node:
        name = "=" if operator == "==" else " ".join(operator.lower().split())
        return _shallow(Binary(name, left, right, **_span(left, right)))
