"""Walks a syntax tree once: resolves names, checks types and emits SQL."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal

from django.utils.translation import gettext as _

from chatrooms.expressions import fields, functions, sql, types
from chatrooms.expressions.checking import comparisons, hiding, operators
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.conversion import alike, list_of
from chatrooms.expressions.checking.whole_table import across_records
from chatrooms.expressions.problems import ProblemError, did_you_mean
from chatrooms.expressions.schema import Column, Table
from chatrooms.expressions.syntax.names import ACROSS_ROWS
from chatrooms.expressions.syntax.nodes import Binary, Call, Field, ListOf, Literal, Node, Unary, Variable, Word
from chatrooms.expressions.syntax.printer import field_text, text_literal
from chatrooms.expressions.values import FAILED, Scope, Term, Value

_LARGEST_INTEGER = 2**63 - 1

_OPERATORS = {
    **dict.fromkeys("+-*/%", operators.arithmetic),
    **dict.fromkeys(("=", "!=", "<", "<=", ">", ">="), comparisons.comparison),
    **dict.fromkeys(("in", "not in"), comparisons.membership),
    **dict.fromkeys(("and", "or"), operators.logic),
    "&": operators.join,
}


class Checker(Context):
    def visit(self, node: Node) -> Term:
        try:
            self.expansion.enter()
            result = self.scope.result
            of_record = result and result.of_record(node, lambda scope: self._in_scope(node, scope))
            return (of_record or self._term(node)).at(node)
        except ProblemError as error:
            start = node.dot + 1 if isinstance(node, Field) else node.start
            self.problems.append(replace(error.problem, start=start, end=node.end))
            return FAILED
        finally:
            self.expansion.leave()

    def read_column(self, table: Table, column: Column, row: Value) -> Term:
        return fields.read_column(self, table, column, row)

    def _in_scope(self, node: Node, scope: Scope) -> Term:
        outside, self.scope = self.scope, scope
        try:
            return self.value_of(node)
        finally:
            self.scope = outside

    def _term(self, node: Node) -> Term:
        match node:
            case Literal():
                return _literal(node)
            case Variable(name):
                return hiding.as_whole(self, self._variable(name))
            case Word(text):
                raise ProblemError("bare_word", _("`{text}` is a bare word.").format(text=text), self._word_hint(text))
            case Field():
                return self._field(node)
            case ListOf(items):
                return self._list([self.value_of(item) for item in items])
            case Call(name) if self.scope.is_formula and name in ACROSS_ROWS:
                return across_records(self, lambda: functions.call(self, node))
            case Call():
                return functions.call(self, node)
            case Unary("not"):
                return operators.negation(self, node)
            case Unary():
                return operators.minus(self, node)
        assert isinstance(node, Binary)
        return _OPERATORS[node.operator](self, node)

    def _variable(self, name: str) -> Term:
        found = self.scope.variables.get(name)
        if isinstance(found, Mapping):
            hint = did_you_mean("", (f"${name}{field_text(each)}" for each in found))
            raise ProblemError("type_mismatch", _("${name} needs a field.").format(name=name), hint)
        if found is None and name in ("now", "today"):
            found = self.now if name == "now" else sql.local_date(self.now, self.time_zone)
        if found is None:
            raise ProblemError(
                "unknown_variable", _("There is no ${name} here.").format(name=name), self._reference_hint(name)
            )
        self.usage.references.add((name,))
        return _term_of(found)

    def _field(self, node: Field) -> Term:
        name = node.subject.name if isinstance(node.subject, Variable) else ""
        group = self.scope.variables.get(name)
        if not isinstance(group, Mapping):
            subject = self.value_of(node.subject)
            if group and isinstance(group.type, types.RowType):
                # One cell is read from the row itself, even where the whole row would be passed as a link.
                subject = replace(_term_of(group), node=node.subject)
            with self._suggesting_item(node):
                term = fields.read(self, subject, node)
            if name:
                self.usage.references.add((name, term.column[1] if term.column else node.name))
            return term
        if node.name not in group:
            message = _("${name} has no field '{field}'.").format(name=name, field=node.name)
            raise ProblemError("unknown_field", message, self._item_hint(node) or did_you_mean(node.name, group))
        self.usage.references.add((name, node.name))
        return _term_of(group[node.name])

    @contextmanager
    def _suggesting_item(self, node: Field) -> Iterator[None]:
        try:
            yield
        except ProblemError as error:
            problem = error.problem
            if problem.error in ("unknown_column", "unknown_field") and (hint := self._item_hint(node)):
                raise ProblemError(problem.error, problem.message, hint) from None
            raise

    def _item_hint(self, node: Field) -> str | None:
        """For `$row.X` inside `filter` or `map`, where it is the item that has an X."""
        item = self.scope.variables.get("item")
        if node.subject == Variable("row") and item and node.name in self._field_names("item", item):
            return _("Did you mean {reference}?").format(reference=f"$item{field_text(node.name)}")
        return None

    def _list(self, elements: list[Term]) -> Term:
        item, converted = alike(self, elements)
        if isinstance(item, types.ListType):
            raise ProblemError("type_mismatch", _("A list cannot hold lists."), _("Use concat(a, b)."))
        is_whole_record = sql.may_be_large(item) and item.sql != "text"
        return list_of(item, [self.held(each) for each in converted] if is_whole_record else converted)

    def _references(self) -> dict[str, str]:
        """How to write each thing in scope, by its own short name."""
        written = {name: f"${name}" for name in ("now", "today", *self.scope.variables)}
        for name, found in sorted(self.scope.variables.items(), key=lambda each: each[0] != "item"):
            for field in self._field_names(name, found):
                written.setdefault(field, f"${name}{field_text(field)}")
        return {name.casefold(): reference for name, reference in written.items()}

    def _field_names(self, name: str, found: Value | Mapping[str, Value]) -> list[str]:
        if isinstance(found, Mapping):
            return list(found)
        held = found.type.item if name == "rows" and isinstance(found.type, types.ListType) else found.type
        if name not in ("row", "rows", "item"):
            return []
        if isinstance(held, types.ObjectType):
            return list(dict(held.fields))
        if isinstance(held, types.RowType | types.LinkType):
            table = self.schema.table(held.table_id)
            may_name = name == "row" or self.scope.may_read(table)
            return [column.name for column in self.nameable(table).columns] if may_name else []
        return []

    def _reference_hint(self, name: str) -> str | None:
        if reference := self._references().get(name.casefold()):
            return _("Did you mean {reference}?").format(reference=reference)
        return did_you_mean(f"${name}", (f"${n}" for n in (*self.scope.variables, "now", "today")))

    def _word_hint(self, word: str) -> str:
        as_text = _("For text, write {text}.").format(text=text_literal(word))
        reference = self._references().get(word.casefold())
        return (
            _("Did you mean {reference}? {as_text}").format(reference=reference, as_text=as_text)
            if reference
            else as_text
        )


def _term_of(value: Value) -> Term:
    # `::` binds tighter than any operator that the caller's SQL might hold.
    operand = value.sql if sql.is_cheap(value.sql) else f"({value.sql})"
    if not isinstance(value, Term):
        return Term(operand, value.type, value.required)
    known = {name: getattr(value, name) for name in ("column", "home", "rows", "members", "given", "elements")}
    return Term(operand, value.type, value.required, **known)


def _literal(node: Literal) -> Term:
    match node.value:
        case None | "":
            return Term("NULL::text", types.NULL)
        case bool(truth):
            return Term(str(truth).lower(), types.BOOLEAN, True)
        case str(text):
            return Term(f"{sql.quote(text)}::text", types.TEXT, True, choices=(node,))
        case int(number) if number <= _LARGEST_INTEGER:
            return Term(f"{number}::bigint", types.INTEGER, True)
    digits = format(Decimal(node.value), "f")
    return Term(f"{digits}::numeric", types.DecimalType(len(digits.partition(".")[2])), True)
