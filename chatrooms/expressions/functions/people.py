"""Tests of the acting user."""

from django.utils.translation import gettext as _

from chatrooms.expressions import sql, types
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.conversion import literal_of
from chatrooms.expressions.functions.registry import TEXT, function
from chatrooms.expressions.problems import ProblemError
from chatrooms.expressions.syntax.nodes import Variable
from chatrooms.expressions.syntax.printer import text_literal
from chatrooms.expressions.values import Term


@function(
    "in_group(name)",
    TEXT,
    summary="Whether `$user` is in the room's group of that name.",
    example=("in_group('Sales')", "false"),
)
def _in_group(context: Context, name: Term) -> Term:
    written = literal_of(name)
    if written is None:
        raise ProblemError("wrong_arguments", _("in_group takes a group's name in quotes."), "Write in_group('Sales').")
    group = context.schema.group(written)
    context.usage.groups.add(group.id)
    context.edits.append((name.node.start, name.node.end, text_literal(group.id)))
    user = context.value_of(Variable("user", start=name.node.start, end=name.node.end))
    found = f"_g.group_id = {sql.quote(group.id)} AND _g.user_id = {user.sql}"
    return Term(f"EXISTS (SELECT FROM tables_group_members _g WHERE {found})", types.BOOLEAN, True)
