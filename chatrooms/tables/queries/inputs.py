"""A query's `$input` values. They are not declared: each has the type that it would have as a literal."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.json import UNSTORABLE
from chatrooms.expressions import Scope, Term, compile_expression, quote, types
from chatrooms.tables.queries import limits


def typed_inputs(inputs: Mapping[str, object], scope: Scope) -> dict[str, Term]:
    if len(inputs) > limits.INPUTS:
        raise INVALID_REQUEST(_("A query takes at most {most} inputs.").format(most=limits.INPUTS))
    typed = {}
    for name, value in inputs.items():
        term = _list(value, scope) if isinstance(value, list) else _single(value, scope)
        if term is None:
            message = _(
                "The input {name} must be a text of at most {characters} characters, a number, true, false, null,"
                " or a list of at most {items} of one kind."
            )
            raise INVALID_REQUEST(
                message.format(name=name[:100], characters=limits.INPUT_CHARACTERS, items=limits.INPUT_ITEMS)
            )
        typed[name] = term
    return typed


def _single(value: object, scope: Scope) -> Term | None:
    if isinstance(value, str) and value:
        fits = len(value) <= limits.INPUT_CHARACTERS and not UNSTORABLE.search(value)
        return Term(f"{quote(value)}::text", types.TEXT, True, given=value) if fits else None
    if value in (None, ""):
        return Term("NULL::text", types.NULL)
    if not isinstance(value, int | float | Decimal) or not Decimal(value).is_finite():
        return None
    compiled = compile_expression(value, scope)
    return None if compiled.problems else Term(compiled.sql, compiled.type, True)


def _list(values: list[object], scope: Scope) -> Term | None:
    if len(values) > limits.INPUT_ITEMS:
        return None
    item: types.Type | None = types.NULL
    elements = []
    for value in values:
        term = _single(value, scope)
        if term is None or item is None:
            return None
        if term.type != types.NULL:
            item = types.unify(item, term.type)
            elements.append(term)
    if item is None:
        return None
    array = Term(f"ARRAY[{', '.join(each.sql for each in elements)}]::{item.sql}[]", types.ListType(item))
    return replace(array, elements=tuple(elements))
