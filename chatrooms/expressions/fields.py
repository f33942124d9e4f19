"""``.field`` on rows, links, users, objects and lists; computed columns and rollups."""

from dataclasses import replace
from functools import partial

from django.utils.translation import gettext as _

from chatrooms.expressions import formats, sql, types
from chatrooms.expressions.checking import hiding, rows, searching
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.frames import Frame
from chatrooms.expressions.functions import FUNCTIONS, apply
from chatrooms.expressions.problems import ProblemError, did_you_mean
from chatrooms.expressions.schema import Column, Rollup, Table
from chatrooms.expressions.sight import ALWAYS, WHOLE_DATA
from chatrooms.expressions.syntax.nodes import Field, Node
from chatrooms.expressions.syntax.parser import parse
from chatrooms.expressions.syntax.printer import field_text, text_literal
from chatrooms.expressions.values import FAILED, Scope, Term, Value

ROLLUP_FUNCTIONS = ("sum", "count", "avg", "min", "max")

_USER_FIELDS = ("id", "name", "role", "department")
_ROLES = types.TextType(("member", "department_manager", "company_manager"))


def read(context: Context, subject: Term, node: Field) -> Term:
    """Raises ProblemError."""
    match subject.type:
        case types.UnknownType():
            return FAILED
        case types.NullType():
            # A variable that starts as null gets its real type in a later pass, from its `set` steps.
            return Term("NULL::text", types.NULL)
        case types.ListType():
            return _of_each(context, subject, node)
        case types.RowType(table_id=table_id) | types.LinkType(table_id=table_id):
            return _of_record(context, subject, context.schema.table(table_id), node)
        case types.ObjectType():
            return _of_object(subject, subject.type, node.name)
        case types.UserType():
            return _of_user(subject, node.name)
    hint = _("Did you mean {name}(…)?").format(name=node.name) if node.name in FUNCTIONS else None
    message = _("{written} is {type}, which has no fields.").format(
        written=context.quoted(node.subject), type=subject.type
    )
    raise ProblemError("unknown_field", message, hint)


def read_column(context: Context, table: Table, column: Column, row: Value) -> Term:
    """A column of a row. Raises ProblemError when its own definition is broken."""
    context.usage.read(table.id, column.id)
    key, home = (table.id, column.id), row.home if isinstance(row, Term) else None
    if not column.is_computed:
        stored = context.schema.stored_type(column)
        if stored == types.ATTACHMENT:
            stored = types.AttachmentType(frozenset([key]))
        required = row.required and column.required
        cell = Term(sql.member(row.sql, column.id), stored, required, column=key, home=home)
        return hiding.as_shown(context, column, row.sql, cell)

    is_cheap = sql.is_cheap(row.sql)
    alias = "" if is_cheap else context.alias()
    source = row.sql if is_cheap else f"{alias}.item"
    inner = computing(context, table, column, source, home)
    result = compute(inner, table, column)
    if inner.problems:
        problem = inner.problems[0]
        is_about_all = problem.error in ("cycle", "limit_exceeded")
        prefix = "" if is_about_all else _("The computed column {column} is broken: ").format(column=column.name)
        raise ProblemError(problem.error, prefix + problem.message, problem.hint)
    context.usage.all_tables |= inner.usage.all_tables
    context.usage.all_columns |= inner.usage.all_columns

    def on_row(inner_sql: str) -> str:
        return inner_sql if is_cheap else f"(SELECT {inner_sql} FROM (SELECT {row.sql} AS item OFFSET 0) {alias})"

    context.hidden_when += map(on_row, inner.hidden_when)
    value = result.sql
    if not row.required:
        value = f"(CASE WHEN {sql.member(source, 'id')} IS NOT NULL THEN {value} END)"
    hop = result.hop if is_cheap and row.required else None
    cell = Term(on_row(value), result.type, column=key, hop=hop, home=home)
    return hiding.as_shown(context, column, row.sql, cell)


def computing(context: Context, table: Table, column: Column, row_sql: str, home: Frame | None = None) -> Context:
    """The context of a computed column: lenient, with no `$user`, and on the whole data if it is published."""
    variables = {"row": Term(row_sql, table.row_type, True, home=home), "now": context.now}
    sight = WHOLE_DATA if column.published else context.sight
    scope = Scope(context.schema, sight, variables, alias_prefix=context.scope.alias_prefix, is_formula=True)
    return type(context)(scope, context.expansion)


def compute(context: Context, table: Table, column: Column) -> Term:
    """A computed column's own expression or rollup, in a context from ``computing``."""
    opened = context.expansion.open_columns
    if column.id in opened:
        loop = [*opened[opened.index(column.id) :], column.id]
        names = " → ".join(context.schema.columns_by_id[each][1].name for each in loop)
        return context.report(Node(), "cycle", _("A column cannot depend on itself: {names}.").format(names=names))
    opened.append(column.id)
    try:
        context.expansion.enter()
        if column.rollup:
            result = _rollup(context, table, column.rollup)
        else:
            result = _publishable(context, context.value_of(parse(column.expression or "")))
        return hiding.unless_hidden(context, result)
    except ProblemError as error:
        context.problems.append(error.problem)
        return FAILED
    finally:
        context.expansion.leave()
        opened.pop()


def _publishable(context: Context, result: Term) -> Term:
    item = result.type.item if isinstance(result.type, types.ListType) else result.type
    if isinstance(item, types.AttachmentType):
        return context.mismatch(result, _("a value other than files"), _("Try is_empty(…)."))
    if not isinstance(item, types.RowType):
        return result
    if isinstance(result.type, types.ListType):
        return sql.map_items(result, lambda row: Value(sql.identity(row), item.link))
    return Term(sql.identity(result), item.link)


def _rollup(context: Context, table: Table, rollup: Rollup) -> Term:
    if rollup.function not in ROLLUP_FUNCTIONS:
        hint = did_you_mean(rollup.function, ROLLUP_FUNCTIONS)
        raise ProblemError(
            "unknown_function", _("A rollup cannot use '{function}'.").format(function=rollup.function), hint
        )
    source = context.schema.table(rollup.table_id)
    link = source.column(rollup.link_id)
    if link.link_table_id != table.id:
        message = _("{link} in {source} is not a link to {table}.").format(
            link=link.name, source=source.name, table=table.name
        )
        raise ProblemError("type_mismatch", message)
    if rollup.column_id is None and rollup.function != "count":
        raise ProblemError(
            "type_mismatch", _("A rollup of {function} needs a column.").format(function=rollup.function)
        )

    row = context.scope.variables["row"]
    assert isinstance(row, Term)
    found = searching.linking_to(context, source, link, row)
    item = found.item
    if rollup.column_id:
        each = Term(found.frame.alias, source.row_type, True, home=found.frame)
        item = read_column(context, source, source.column(rollup.column_id), each)
    # Hidden cells are left out of the total. With none to be seen in any row, there is no total.
    context.hidden_when = [ALWAYS] if ALWAYS in context.hidden_when else []
    items = rows.as_list(replace(found, item=item))
    if rollup.function == "count":
        return Term(rows.aggregated(items, lambda of: f"coalesce({of('count(@)')}, 0)"), types.INTEGER, True)
    if isinstance(item.type, types.ListType):
        return context.mismatch(item, _("a column of single values"))
    result = apply(context, FUNCTIONS[rollup.function], [items])
    return context.held(result) if result.type == types.TEXT else result


def _of_each(context: Context, items: Term, node: Field) -> Term:
    if node.name in ("count", "length", "size") and not _has_field(context, items, node):
        raise ProblemError("unknown_field", _("A list has no .{name}.").format(name=node.name), _("Write count(list)."))

    def of_item(item: Term) -> Term:
        with context.at_item(item):
            return read(context, replace(item, column=items.column), node)

    found = items.rows
    if found and (listed := rows.mapped(context, found, partial(read, context, found.item, node))):
        return FAILED if sql.item_type(listed) == types.UNKNOWN else listed
    result = sql.map_items(items, of_item, context.alias())
    item = sql.item_type(result)
    if item == types.UNKNOWN:
        return FAILED
    # A list may name one large record many times over. Numbers and dates are small, and are summed on hot paths.
    return sql.bounded(result) if sql.may_be_large(item) else result


def _has_field(context: Context, items: Term, node: Field) -> bool:
    match sql.item_type(items):
        case types.RowType(table_id=table_id) | types.LinkType(table_id=table_id):
            return any(each.name == node.name for each in context.nameable(context.schema.table(table_id)).columns)
        case types.ObjectType(fields=fields):
            return node.name in dict(fields)
    return sql.item_type(items) == types.NULL


def _of_record(context: Context, record: Term, table: Table, node: Field) -> Term:
    if node.name == "id" and not node.bracketed:
        return context.on_linked(record, lambda it: Term(sql.identity(it), types.INTEGER, it.required))
    is_link = isinstance(record.type, types.LinkType)
    if is_link and not context.scope.may_read(table):
        raise ProblemError("forbidden", _("You may not read the table that this link leads to."))
    column = _named_column(context, table, node)
    context.edits.append((node.dot, node.end, f".{column.id}"))
    if not is_link:
        return read_column(context, table, column, record)
    if record.column:
        context.usage.links.add(record.column)
    noted = len(context.hidden_when)
    if row := hiding.joined(context, record, table):
        value = read_column(context, table, column, row)
        for condition in context.take_hidden(noted):
            context.hidden_when.append(ALWAYS if condition == ALWAYS else f"({row.sql}.id IS NOT NULL AND {condition})")
        return value
    alias = context.alias()
    value = read_column(context, table, column, Value(alias, table.row_type, True))
    for condition in context.take_hidden(noted):
        there = hiding.linked(context, record, table, alias, Term(condition, types.BOOLEAN, loose=True))
        context.hidden_when.append(ALWAYS if condition == ALWAYS else f"{there.sql} IS TRUE")
    return hiding.linked(context, record, table, alias, value)


def _named_column(context: Context, table: Table, node: Field) -> Column:
    try:
        return context.nameable(table).column(node.name)
    except ProblemError as error:
        if error.problem.error == "unknown_column" and (hint := _elsewhere(context, table, node)):
            raise ProblemError(error.problem.error, error.problem.message, hint) from None
        raise


def _elsewhere(context: Context, table: Table, node: Field) -> str | None:
    """A hint for a name that is no column here, but is a table that links here or a column of a linked table."""
    subject, name = context.quoted(node.subject).strip("`"), node.name.casefold()
    columns = context.nameable(table).columns
    if any(column.name.casefold() == name for column in columns):
        return None
    written = [
        f"related({subject}, {text_literal(context.schema.link_label(link))})"
        for source, link in context.links_to(table)
        if source.name.casefold() == name
    ]
    for link in columns:
        if link.link_table_id and context.scope.may_read(target := context.schema.table(link.link_table_id)):
            path = subject + field_text(link.name)
            written += [path] if target.name.casefold() == name else []
            named = (each for each in context.nameable(target).columns if each.name.casefold() == name)
            written += [path + field_text(each.name) for each in named]
    return _("Did you mean {name}?").format(name=" / ".join(written[:3])) if written else None


def _of_object(subject: Term, shape: types.ObjectType, name: str) -> Term:
    fields = dict(shape.fields)
    if name not in fields:
        raise ProblemError(
            "unknown_field", _("There is no field '{name}'.").format(name=name), did_you_mean(name, fields)
        )
    if subject.members:
        return subject.members[name]
    found = fields[name]
    required = subject.required and name in shape.required
    return Term(formats.json_field(subject.sql, name, found), found, required)


def _of_user(user: Term, name: str) -> Term:
    if name not in _USER_FIELDS:
        raise ProblemError(
            "unknown_field", _("A user has no .{name}.").format(name=name), did_you_mean(name, _USER_FIELDS)
        )
    if name == "id":
        return Term(f"{user.sql}::text", types.TEXT, user.required)
    return Term(sql.user_field(user.sql, name), _ROLES if name == "role" else types.TEXT)
