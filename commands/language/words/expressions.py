"""Puts expressions, and the clauses that steps share, into plain words."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from django.utils.translation import pgettext

from chatrooms.expressions import ProblemError, parse
from chatrooms.expressions.syntax import nodes
from chatrooms.expressions.syntax.templates import Hole, split_template
from commands.language.words import phrases

_CLAUSE, _NOT, _TIGHTEST = 0, 3, 9
_CONDITIONS = (*phrases.NEGATED, "if", "coalesce")
_TIMES = ("now", "today", "date", "datetime", "date_add", "start_of")
_ISO_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d(?::\d\d)?)(?:\.\d+)?(Z|[+-][\d:]+)?")
_PLAIN_NAME = re.compile(r"(?!.*\b(and|or|not|is|of|if|to|where)\b)\w+( \w+){0,3}")
_HAN_BESIDE_LATIN = re.compile(r"(?<=[\u4e00-\u9fff])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9])(?=[\u4e00-\u9fff])")


@dataclass(frozen=True)
class Speaker:
    """Speaks the active language."""

    labels: Mapping[str, str] = field(default_factory=dict)
    """Each input's label, by its name."""
    times: frozenset[str] = frozenset()
    """The names of the inputs and columns that hold dates, which are earlier or later and not less or more."""
    changing: bool = False
    """`$row` is a row about to be changed."""
    user: str = ""
    """What to call `$user` where nothing is being run."""

    def say(self, english: str, /, *parts: object, **named: object) -> str:
        """Translate a phrase and fill it in. Users' text is only ever a part, so it is never translated."""
        return self.fill(pgettext("plain words", english), *parts, **named)

    def fill(self, translated: str, /, *parts: object, **named: object) -> str:
        fenced = {key: f"\0{part}\0" for key, part in named.items()}
        pieces = translated.format(*(f"\0{part}\0" for part in parts), **fenced).split("\0")
        said = ""
        for piece in pieces:
            said += (" " if _HAN_BESIDE_LATIN.search(said[-1:] + piece[:1]) else "") + piece
        return said

    __call__ = say

    def name(self, name: str) -> str:
        return self.say("“{0}”", name)

    def term(self, name: str) -> str:
        """A table, column or input. It is quoted if it could be read as part of the sentence.

        A language that quotes every name puts the quotes in its translation of `{plain_name}`.
        """
        return self.say("{plain_name}", plain_name=name) if _PLAIN_NAME.fullmatch(name) else self.name(name)

    def listed(self, parts: Sequence[str]) -> str:
        if len(parts) < 2:
            return "".join(parts)
        return self.say("{others} and {last}", others=self.say(", ").join(parts[:-1]), last=parts[-1])

    def sentence(self, action: str, name: str | None, several: bool = False) -> str:
        if name is None:
            return action + self.say(".")
        if several:
            return self.say("{0}. Call them {1}.", action, self.name(name))
        return self.say("{0}. Call it {1}.", action, self.name(name))

    def where(self, condition: Any) -> str:
        is_always = condition is None or _tree(condition) == nodes.Literal(True)
        return "" if is_always else self.say(" where {0}", self.condition(condition))

    def order(self, order_by: Sequence[str] | None) -> str:
        return self.say(", in order of {0}", self.sort_keys(order_by or ()) or self.say("creation"))

    def sort_keys(self, order_by: Sequence[str]) -> str:
        keys = [
            self.say("{0} from the highest", self.term(key[1:])) if key.startswith("-") else self.term(key)
            for key in order_by
        ]
        return self.listed(keys)

    def when_none(self, optional: bool, message: str | None) -> str:
        if optional:
            return self.say(" If there is none, go on.")
        if message:
            return self.say(" If there is none, stop and say {0}", self.message(message))
        return self.say(" If there is none, stop.")

    def settings(self, values: Mapping[str, Any]) -> str:
        say = replace(self, changing=True)
        each = [self.say("{0} to {1}", self.term(key), say.value(value)) for key, value in values.items()]
        return self.say(": set {0}", self.say("; ").join(each)) if each else ""

    def message(self, template: str) -> str:
        try:
            pieces = split_template(template)
        except ProblemError:
            return self.name(template)
        return self.name("".join(f"[{self.value(each.text)}]" if isinstance(each, Hole) else each for each in pieces))

    def value(self, source: Any) -> str:
        if isinstance(source, dict):
            is_list = source.keys() == {"from", "fields"}
            return self._object_list(source) if is_list else self._members(source, self.value)
        if isinstance(source, list):
            return self.listed([self.value(item) for item in source]) or self.say("an empty list")
        node = _tree(source)
        return self._words(node)[0] if node else str(source)

    def condition(self, source: Any) -> str:
        node = _tree(source)
        return self._test(node, _CLAUSE) if node else str(source)

    def _object_list(self, source: Mapping[str, Any]) -> str:
        fields = source.get("fields")
        each = [
            self.say("{0} ({1})", self.name(name), self.value(value))
            for name, value in (fields.items() if isinstance(fields, dict) else ())
        ]
        return self.say("a list of {1} for each of {0}", self.value(source.get("from")), self.listed(each))

    def _test(self, node: nodes.Node, binding: int) -> str:
        """A bare boolean needs a verb to be read as a condition."""
        is_bare = isinstance(node, nodes.Field | nodes.Variable)
        return self.say("{0} is yes", self._words(node)[0]) if is_bare else self._operand(node, binding)

    def _operand(self, node: nodes.Node, binding: int) -> str:
        words, own = self._words(node)
        return self.say("({0})", words) if own < binding else words

    def _words(self, node: nodes.Node) -> tuple[str, int]:
        """The words, and how tightly they hold together."""
        match node:
            case nodes.Binary():
                return self._binary(node)
            case nodes.Unary("not", operand):
                return self._negation(operand), _NOT
            case nodes.Unary(_, operand):
                return f"−{self._operand(operand, _TIGHTEST)}", _TIGHTEST
            case nodes.Call():
                return self._call(node)
            case nodes.ListOf(items):
                listed = self.listed([self._operand(item, _TIGHTEST) for item in items])
                return listed or self.say("an empty list"), _TIGHTEST
            case nodes.Field():
                return self._field(node), _TIGHTEST
            case nodes.Variable("user") if self.user:
                return self.user, _TIGHTEST
            case nodes.Variable(name):
                return self.say(phrases.NAMES[name]) if name in phrases.NAMES else self.name(name), _TIGHTEST
            case nodes.Literal(value):
                return self.literal(value), _TIGHTEST
        assert isinstance(node, nodes.Word)
        return node.text, _TIGHTEST

    def literal(self, value: Any) -> str:
        if value is None or value == "":
            return self.say("empty")
        if isinstance(value, bool):
            return self.say("yes") if value else self.say("no")
        if isinstance(value, list):
            return self.listed([self.literal(item) for item in value]) or self.say("an empty list")
        if isinstance(value, dict):
            return self._members(value, self.literal)
        return self.say("‘{0}’", value) if isinstance(value, str) else str(value)

    def _members(self, members: Mapping[str, Any], words: Callable[[Any], str]) -> str:
        parts = [self.say("{0}: {1}", self.term(name), words(each)) for name, each in members.items()]
        return self.say("({0})", self.say(", ").join(parts))

    def _field(self, node: nodes.Field) -> str:
        match node.subject:
            case nodes.Variable("input"):
                return self.say("the given {0}", self.term(self.labels.get(node.name, node.name)))
            case nodes.Variable("row"):
                return self.say("its current {0}", self.term(node.name)) if self.changing else self.term(node.name)
        return self.say("the {1} of {0}", self._operand(node.subject, _TIGHTEST), self.term(node.name))

    def _binary(self, node: nodes.Binary) -> tuple[str, int]:
        binding, phrase = phrases.OPERATORS[node.operator]
        if node.operator in ("and", "or"):
            # Mixed `and` and `or` always get brackets: not every reader knows which comes first.
            sides = [
                self._test(side, binding if getattr(side, "operator", "") == node.operator else _NOT)
                for side in node.children
            ]
            return self.say(phrase, *sides), binding
        if node.operator in phrases.TIME_COMPARISONS and any(map(self._is_time, node.children)):
            phrase = phrases.TIME_COMPARISONS[node.operator]
        words = self.say(phrase, self._operand(node.left, binding), self._operand(node.right, binding + 1))
        return words, _NOT + 2 if node.operator == "%" else binding

    def _is_time(self, node: nodes.Node) -> bool:
        names = self.times if isinstance(node, nodes.Field) else _TIMES
        return getattr(node, "name", None) in names

    def _negation(self, node: nodes.Node) -> str:
        if (
            isinstance(node, nodes.Call)
            and node.name in phrases.NEGATED
            and (node.name, len(node.arguments)) in phrases.FUNCTIONS
        ):
            return self.say(phrases.NEGATED[node.name], *self._arguments(node))
        if isinstance(node, nodes.Field | nodes.Variable):
            return self.say("{0} is not yes", self._words(node)[0])
        return self.say("it is not so that {0}", self._operand(node, _NOT))

    def _call(self, node: nodes.Call) -> tuple[str, int]:
        arguments = self._arguments(node)
        if node.name == "date_add" and len(arguments) == 3:
            return self._moved_date(node, arguments), _NOT + 2
        if (own := phrases.ACROSS_ROWS.get(node.name)) and len(arguments) > own:
            alone = self._call(replace(node, arguments=node.arguments[:own]))[0]
            return self.say("{0} within each {1}", alone, self.listed(arguments[own:])), _NOT + 2
        known = phrases.FUNCTIONS.get((node.name, len(arguments))) or phrases.FUNCTIONS.get((node.name, 0))
        words = self.say(known or "{name}({all})", *arguments, name=node.name, all=self.listed(arguments))
        if node.name in _CONDITIONS:
            return words, _NOT + 1 if node.name in phrases.NEGATED else _CLAUSE
        # A phrase that ends in one of several values needs brackets beside arithmetic, or it would seem to include it.
        return words, _TIGHTEST if len(arguments) < 2 else _NOT + 2

    def _moved_date(self, node: nodes.Call, said: list[str]) -> str:
        back = _negated(node.arguments[1])
        amount = back or node.arguments[1]
        match amount, node.arguments[2]:
            case nodes.Literal(1), nodes.Literal(str(unit)) if unit in phrases.ONE_UNIT:
                length = self.say(phrases.ONE_UNIT[unit])
            case _:
                length = self.say("{amount} {units}", amount=self._operand(amount, _TIGHTEST), units=said[2])
        if back:
            return self.say("{date} minus {length}", date=said[0], length=length)
        return self.say(phrases.FUNCTIONS["date_add", 3], date=said[0], length=length)

    def _arguments(self, node: nodes.Call) -> list[str]:
        said = [self._operand(argument, _TIGHTEST) for argument in node.arguments]
        match node.name, node.arguments:
            case "rank" | "dense_rank" | "row_number", (nodes.Unary("-", key), *_):
                said[0] = self.say("{0} from the lowest", self._operand(key, _TIGHTEST))
            case "sort" | "running_total" | "previous", (_, nodes.Unary("-", key), *_):
                said[1] = self.say("{0} from the highest", self._operand(key, _TIGHTEST))
            case "datetime", (nodes.Literal(str(text)),) if moment := _ISO_TIME.fullmatch(text):
                said[0] = self.literal(" ".join(filter(None, moment.groups())))
            case "if", (condition, _, _):
                said[0] = self._test(condition, _NOT)
            case "filter" | "any" | "all", (_, condition):
                said[1] = self._test(condition, _NOT)
            case "date_add" | "date_diff", (_, _, nodes.Literal(str(unit))) if unit in phrases.UNITS:
                said[2] = self.say(phrases.UNITS[unit])
            case "start_of", (_, nodes.Literal(str(unit))) if unit in phrases.PERIODS:
                said[1] = self.say(phrases.PERIODS[unit])
            case "related", (_, nodes.Literal(str(table))):
                said[1] = self.term(table)
            case "records" | "matching" | "lookup", (*_,):
                names = (each.value for each in node.arguments[:2] if isinstance(each, nodes.Literal))
                for place, name in enumerate(names):
                    said[place] = self.term(str(name))
        return said


def access_rule_in_words(rule: str) -> str:
    return Speaker(user=pgettext("plain words", "the user")).condition(rule)


def _negated(node: nodes.Node) -> nodes.Node | None:
    return node.operand if isinstance(node, nodes.Unary) and node.operator == "-" else None


def _tree(source: Any) -> nodes.Node | None:
    if isinstance(source, nodes.Node):
        return source
    if isinstance(source, float):
        return nodes.Literal(Decimal(str(source)))
    if source is None or isinstance(source, int | Decimal):
        return nodes.Literal(source)
    try:
        return parse(source) if isinstance(source, str) else None
    except ProblemError:
        return None
