"""The compiler's entry points. They report problems in their result and never raise."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial, reduce
from operator import or_

from django.utils.translation import gettext as _

from chatrooms.expressions import fields, limits, sql, types
from chatrooms.expressions.checker import Checker
from chatrooms.expressions.checking import hiding
from chatrooms.expressions.checking.context import Context, Expansion
from chatrooms.expressions.checking.conversion import as_text, check_options, condition_of, convert
from chatrooms.expressions.problems import ProblemError
from chatrooms.expressions.schema import Column, Schema, Table
from chatrooms.expressions.sight import WHOLE_DATA, Sight
from chatrooms.expressions.syntax.nodes import Node
from chatrooms.expressions.syntax.parser import parse
from chatrooms.expressions.syntax.printer import apply_edits, field_text, literal_text
from chatrooms.expressions.syntax.templates import Hole, split_template
from chatrooms.expressions.values import FAILED, Compiled, Scope, Term, Usage, Value

Source = str | int | float | Decimal | bool | None
Build = Callable[[Context, Node], Term]


def compile_expression(source: Source, scope: Scope, into: types.Type | Column | None = None) -> Compiled:
    """A value, converted to ``into``. Going into a column also rounds it to that scale."""

    def value(context: Context, node: Node) -> Term:
        term = context.value_of(node)
        if isinstance(into, Column):
            return _for_column(context, term, into)
        if into is None:
            return term
        check_options(context, term, into)
        return convert(context, term, into)

    return _compile(source, scope, value)


def compile_condition(source: Source, scope: Scope) -> Compiled:
    """A condition for WHERE, IF or WHEN, where NULL means false."""
    return _compile(source, scope, condition_of)


def compile_template(text: str, scope: Scope) -> Compiled:
    """A message with ``{expression}`` holes. Its SQL is never NULL."""
    try:
        pieces = split_template(text)
    except ProblemError as error:
        return Compiled(FAILED, text, (error.problem,), Usage())
    holes = [piece for piece in pieces if isinstance(piece, Hole)]
    compilers = [partial(_compile_with, hole.text, scope, _shown) for hole in holes]
    filled = dict(zip(holes, _sharing(compilers), strict=True))
    parts = ["''", *(filled[piece].sql if isinstance(piece, Hole) else sql.quote(piece) for piece in pieces)]
    edits = [(hole.start, hole.start + len(hole.text), compiled.stored) for hole, compiled in filled.items()]
    problems = tuple(
        replace(problem, start=problem.start + hole.start, end=problem.end + hole.start)
        for hole, compiled in filled.items()
        for problem in compiled.problems
    )
    usage = reduce(or_, (compiled.usage for compiled in filled.values()), Usage())
    array = f"expr.bounded(ARRAY[{', '.join(parts)}])" if holes else f"ARRAY[{', '.join(parts)}]"
    return Compiled(Term(f"array_to_string({array}, '')", types.TEXT, True), apply_edits(text, edits), problems, usage)


def compile_column(schema: Schema, sight: Sight, table: Table, column: Column, row_sql: str = "t") -> Compiled:
    """A column of the row ``row_sql``. For a computed one, the usage is what it depends on."""
    return compile_columns(schema, sight, table, [column], row_sql)[0]


def compile_columns(
    schema: Schema, sight: Sight, table: Table, columns: Sequence[Column], row_sql: str
) -> list[Compiled]:
    """Columns that are read together, and so share a record's memory."""

    def compile_one(column: Column, share: int | None) -> Compiled:
        context: Context = Checker(Scope(schema, sight), Expansion(share))
        if not column.is_computed:
            term = fields.read_column(context, table, column, Value(row_sql, table.row_type, True))
            return _result(context, term, "")
        inner = fields.computing(context, table, column, row_sql)
        term = hiding.as_shown(context, column, row_sql, fields.compute(inner, table, column))
        return _result(inner, term, column.expression or "")

    compiled = [_sharing([partial(compile_one, column)])[0] for column in columns]
    if sum(each.values for each in compiled) * limits.MAX_VALUE_MB <= limits.MAX_RECORD_MB:
        return compiled
    results = sum(sql.is_text_or_list(each.type) for each in compiled if each.values)
    share = limits.MAX_RECORD_MB * 2**20 // max(results, 1)
    return [replace(each, term=result_within(each.term, share)) if each.values else each for each in compiled]


def column_type(schema: Schema, table: Table, column: Column) -> types.Type:
    return compile_column(schema, WHOLE_DATA, table, column).type


def read_field(value: Value, name: str, scope: Scope) -> Compiled:
    """``.name`` of a row, link, object or list. ``id`` is the record's own id."""
    written = ".id" if name == "id" else field_text(name)
    return compile_expression(f"$row{written}", scope.bind("row", value))


def assignment(variable_sql: str, compiled: Compiled) -> str:
    """A PL/pgSQL statement. A list grows in place only by a bare `array_append` with no subquery beside it."""
    return _assigned(variable_sql, compiled.term)


def _assigned(variable: str, term: Term) -> str:
    if term.sql == variable:
        return "NULL;"
    if term.branches and isinstance(term.type, types.ListType):
        condition, a, b = term.branches
        return f"IF {condition.sql} THEN {_assigned(variable, a)} ELSE {_assigned(variable, b)} END IF;"
    if term.appended and term.appended[0].sql == variable:
        item = term.appended[1]
        # Measuring a list takes longer as it grows, so small items trigger the size check only once in a thousand.
        is_due = f"{sql.size_of(Value('_item', item.type))} > 8000 OR mod(cardinality({variable}), 1000) = 0"
        return (
            f"DECLARE _item {item.type.sql} := {item.sql}; BEGIN {variable} := array_append({variable}, _item); "
            f"IF {is_due} THEN PERFORM expr.bounded({variable}); END IF; END;"
        )
    return f"{variable} := {term.sql};"


def _shown(context: Context, node: Node) -> Term:
    return as_text(context, context.value_of(node))


def result_within(term: Term, share: int) -> Term:
    """Wrap the term in a subquery, and limit the size of its result only.

    PostgreSQL frees a subquery's intermediate values as soon as it has the result.
    """
    if term.hop:
        return replace(term.hop, value=result_within(term.hop.value, share)).term
    result = sql.within(term.sql, share) if sql.is_text_or_list(term.type) else term.sql
    return Term(f"(SELECT {result})", term.type, term.required, column=term.column)


def _sharing(compilers: Sequence[Callable[[int | None], Compiled]]) -> list[Compiled]:
    """Compiles what is worked out together. With many texts and lists it does so again, to hold each to its share."""
    compiled = [compile_with(None) for compile_with in compilers]
    values = sum(each.values for each in compiled)
    if values * limits.MAX_VALUE_MB <= limits.MAX_EXPRESSION_MB:
        return compiled
    return [compile_with(limits.MAX_EXPRESSION_MB * 2**20 // values) for compile_with in compilers]


def _compile(source: Source, scope: Scope, build: Build) -> Compiled:
    return _sharing([partial(_compile_with, source, scope, build)])[0]


def _compile_with(source: Source, scope: Scope, build: Build, share: int | None) -> Compiled:
    text = source if isinstance(source, str) else _json_literal(source)
    try:
        node = parse(text)
    except ProblemError as error:
        return Compiled(FAILED, text, (error.problem,), Usage())
    context = Checker(scope, Expansion(share))
    return replace(_result(context, build(context, node), text), reference=node.path or None)


def _result(context: Context, term: Term, text: str) -> Compiled:
    problems = tuple(sorted(dict.fromkeys(context.problems), key=lambda problem: problem.start))
    # Past a limit, every later part would repeat the complaint.
    problems = tuple(each for each in problems if each.error == "limit_exceeded")[:1] or problems
    return Compiled(term, apply_edits(text, context.edits), problems, context.usage, values=context.expansion.values)


def _json_literal(value: int | float | Decimal | bool | None) -> str:
    if not isinstance(value, float | Decimal):
        return literal_text(value)
    number = Decimal(str(value))
    # Spelled out, 1e999999999 would take a gigabyte. Either form is refused.
    return literal_text(number) if abs(number.adjusted()) <= limits.MAX_DIGITS else str(number)


def _for_column(context: Context, term: Term, column: Column) -> Term:
    if not column.is_writable:
        return context.report(term.node, "read_only_column", _("{column} is read-only.").format(column=column.name))
    target = context.schema.stored_type(column)
    check_options(context, term, target)
    converted = convert(context, term, target)
    if converted.type == types.UNKNOWN:
        return converted
    if isinstance(target, types.DecimalType):
        return Term(f"round({converted.sql}, {target.scale})", target, converted.required)
    if isinstance(target, types.ListType):
        chosen = (
            f"SELECT _i.item FROM unnest({converted.sql}) WITH ORDINALITY _i(item, position) "
            "WHERE _i.item IS NOT NULL GROUP BY _i.item ORDER BY min(_i.position)"
        )
        return Term(f"nullif(ARRAY({chosen}), ARRAY[]::text[])", target)
    return converted
