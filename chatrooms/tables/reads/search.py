"""Finds records that hold every word of a search, anywhere in a value and in any script."""

import unicodedata
from collections.abc import Iterable, Sequence

from chatrooms.core.folding import fold, screening_pattern, telltale_characters
from chatrooms.expressions import quote
from chatrooms.expressions.sight import ALWAYS
from chatrooms.tables.reads.computed import ROW
from chatrooms.tables.reads.labels import USER_NAME, label_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.ddl import text_array
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_in_time

_INDEXED_WORDS = 4
_LISTED_LINKS = 1000

LinkedIds = dict[tuple[str, str], str]
"""By table id and word: the records with that word in their label, as SQL for `IN (…)`."""


def haystacks_sql(table: SnapshotTable) -> tuple[str, str]:
    """A record's own text and numbers as one value, in the forms that a search compares, for one index to hold."""
    return _forms(_stored_text(table))


def labelled_targets(reader: Reader, table: SnapshotTable) -> dict[str, SnapshotTable]:
    """By id, the linked tables whose labels the caller's search looks at."""
    targets = (reader.visible(reader.snapshot.table(table_id)) for table_id in sorted(table.linked_table_ids))
    return {target.id: target for target in targets if label_column(target) and reader.can_read(target)}


def search_sql(reader: Reader, table: SnapshotTable, text: str) -> str:
    """A condition on the record `t` of `table`, which is as the reader sees it."""
    words = _words(text)
    return _holds_words(reader, table, words, _linked_ids(reader, labelled_targets(reader, table).values(), words))


def own_text_sql(reader: Reader, table: SnapshotTable, text: str) -> str:
    """As `search_sql`, but only in the text and numbers that the table's one search index holds."""
    return _holds_words(reader, table, _words(text), None)


def _words(text: str) -> list[str]:
    return sorted(dict.fromkeys(unicodedata.normalize("NFKC", text).split()), key=len, reverse=True)


def _holds_words(reader: Reader, table: SnapshotTable, words: Sequence[str], linked: LinkedIds | None) -> str:
    stored = _stored_text(reader.snapshot.table(table.id))
    shown = _joined(_only_shown(reader, column, column.id) for column in with_own_text(table))
    conditions = []
    for place, word in enumerate(words):
        # Few records get as far as the later words, and PostgreSQL keeps only 32 patterns compiled.
        own = (contains_sql if place < _INDEXED_WORDS else _folded_contains)(stored, word)
        if shown != stored:
            # The index holds hidden cells too, so it can only narrow the search.
            own = f"({own} AND {_folded_contains(shown, word)})"
        elsewhere = [
            _only_shown(reader, column, test)
            for column in table.columns
            if linked is not None and (test := _elsewhere(reader.snapshot, column, word, linked))
        ]
        conditions.append(f"({' OR '.join([own, *elsewhere])})")
    # In a subquery, PostgreSQL frees its copies of the record's text as soon as it has the answer.
    conditions[_INDEXED_WORDS:] = [f"(SELECT {condition})" for condition in conditions[_INDEXED_WORDS:]]
    return " AND ".join(conditions) or "true"


def contains_sql(text_sql: str, part: str) -> str:
    """Whether a text holds `part`, whatever the letter case, accents and widths of either."""
    if characters := telltale_characters(part):
        screen = f"{text_sql} LIKE ANY({text_array([_like(each) for each in characters])})"
    else:
        screen = f"{text_sql} ~ {quote(screening_pattern(part))}"
    # Compared as a number, so that the planner does not count the same condition twice in its estimate.
    return f"(({screen})::integer <> 0 AND {_folded_contains(text_sql, part)})"


def _elsewhere(snapshot: Snapshot, column: SnapshotColumn, word: str, linked: LinkedIds) -> str | None:
    if column.kind.has_options and column.kind.is_list:
        options = [option for option in column.options if fold(word) in fold(option)]
        return f"{column.id} && {text_array(options)}" if options else None
    if column.kind.holds_user:
        named = contains_sql(USER_NAME, word)
        users = f"SELECT u.id FROM core_user u WHERE u.company_id = '{snapshot.company_id}'"
        return f"{column.id} = ANY(ARRAY({users} AND {named}))"
    ids = linked.get((column.link_table_id or "", word))
    return f"{column.id} IN ({ids})" if ids else None


def _linked_ids(reader: Reader, targets: Iterable[SnapshotTable], words: Sequence[str]) -> LinkedIds:
    """Looked up first: beside a subquery, PostgreSQL could use no index for the rest of the search."""
    queries = {(target.id, word): _labelled_sql(reader, target, word) for target in targets for word in words}
    if not queries:
        return {}
    lists = ", ".join(f"(ARRAY({query} LIMIT {_LISTED_LINKS + 1}))" for query in queries.values())
    return {
        key: query if len(ids) > _LISTED_LINKS else ", ".join(map(str, ids))
        for (key, query), (ids,) in zip(queries.items(), fetch_in_time(f"VALUES {lists}"), strict=True)
    }


def _labelled_sql(reader: Reader, target: SnapshotTable, word: str) -> str:
    """The ids of records whose label has the word. Their whole text is tested too, since that is what is indexed."""
    label = label_column(target)
    assert label
    in_label = contains_sql(f"{reader.cell(label, 'l')}::text", word)
    is_indexed = label in with_own_text(target)
    in_record = _folded_contains(_stored_text(reader.snapshot.table(target.id)), word) if is_indexed else "true"
    return f"SELECT id FROM {reader.rows(target)} l WHERE {in_label} AND {in_record}"


def _only_shown(reader: Reader, column: SnapshotColumn, sql: str) -> str:
    shown = reader.shown_if(column, ROW)
    return sql if shown == ALWAYS else f"(CASE WHEN {shown} THEN {sql} END)"


def with_own_text(table: SnapshotTable) -> list[SnapshotColumn]:
    return [each for each in table.columns if each.kind.is_text or each.kind.is_number or each.kind.is_single_choice]


def _stored_text(table: SnapshotTable) -> str:
    return _joined(column.id for column in with_own_text(table))


def _joined(values: Iterable[str]) -> str:
    return "(" + (" || ' ' || ".join(f"coalesce({value}::text, '')" for value in values) or "''") + ")"


def _forms(text_sql: str) -> tuple[str, str]:
    """In lower case, and folded where that differs. Folding is slow, and most matches are found without it."""
    return f"lower({text_sql})", f"nullif(fold_text({text_sql}), lower({text_sql}))"


def _folded_contains(text_sql: str, part: str) -> str:
    lowered, folded = _forms(text_sql)
    # A full-width percent sign must become a plain one before it is escaped.
    pattern = quote(_like(unicodedata.normalize("NFKC", part)))
    as_typed = [] if fold(part) == part.lower() else [f"{lowered} LIKE lower({pattern})"]
    return f"({' OR '.join([*as_typed, *(f'{form} LIKE fold_text({pattern})' for form in (lowered, folded))])})"


def _like(part: str) -> str:
    escaped = part.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
    return f"%{escaped}%"
