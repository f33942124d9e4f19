"""A query in plain words. The wording of expressions is in a layer above, which registers itself here."""

from collections.abc import Callable

from chatrooms.core.hooks import Hook
from chatrooms.expressions import Schema
from chatrooms.tables.queries.compiled import Json
from chatrooms.tables.queries.naming import shown

filter_in_words = Hook[[str, Schema], str]()
"""A condition on `$row`, by names, as the person who is `$user` reads it."""

_tell: Callable[[Json, Schema], list[str]]


def tell_queries_with(tell: Callable[[Json, Schema], list[str]]) -> None:
    global _tell
    _tell = tell


def in_words(query: Json, schema: Schema) -> list[str]:
    """Sentences in the active language, for a query without problems, by names or by ids."""
    return _tell(shown(query, schema), schema)
