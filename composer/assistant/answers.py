"""An answer is a query, which is run each time that it is shown."""

from collections.abc import Sequence

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.queries.naming import shown as by_names
from chatrooms.tables.queries.words import in_words
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.results.running import run_query, type_name
from composer.assistant.actions import error_of
from composer.assistant.texts import match_texts
from composer.assistant.views import query_of
from composer.schemas import ShownAnswer
from composer.threads.choices import Pick
from composer.threads.items import Answer


def show_answer(access: RoomAccess, answer: Answer, picks: Sequence[Pick], *, rows: bool) -> ShownAnswer:
    shown = ShownAnswer(id=answer.id, title=answer.title, chart=answer.chart, query=None)
    try:
        reader = Reader(access)
        # Rights come first, since the texts are looked for in the columns that it names.
        stored = compile_query(query_of(access, answer), reader).stored
        stored, shown.notes = match_texts(reader, stored, picks)
        shown.query, shown.words = by_names(stored, reader.snapshot), in_words(stored, reader.snapshot)
        if rows:
            result = run_query(access, stored, labels=True)
            shown.columns = [{"name": column.name, "type": type_name(column.type)} for column in result.columns]
            shown.rows, shown.labels, shown.records = result.rows, result.labels or [], result.records
            shown.next_cursor = result.next_cursor
    except Refusal as refusal:
        shown.error = error_of(refusal)
    return shown
