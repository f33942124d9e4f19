"""Reading, writing and deleting what is selected in the grid. Each write is one run."""

from collections.abc import Sequence
from itertools import repeat
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pydantic import Field as Limits
from pydantic import model_validator

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST, TOO_LARGE
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Shape, parse
from chatrooms.core.web.pages import done, room_page
from chatrooms.core.web.pages.refusals import CellRefusal
from chatrooms.core.wording import for_reader
from chatrooms.tables import permissions
from chatrooms.tables.pages.answers import answer_run
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.pages.grid.starting import checked_starting_values
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.pages.imports.questions import question_of
from chatrooms.tables.queries.compiler import CompiledQuery
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import record_gone, records_json, rereading
from chatrooms.tables.results.fetching import fetch_page
from chatrooms.tables.results.listing import sorted_records
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.schemas import MAX_COLUMNS, RecordFilter
from chatrooms.tables.transfer.pasting import read_pasted
from chatrooms.tables.transfer.schemas import ImportOptions
from chatrooms.tables.writes.edits import ranges

MAX_ROWS = 10_000
MAX_CELLS = 100_000


class Records(Shape):
    records: list[Annotated[int, Limits(ge=1, lt=2**63)]] = Limits(max_length=MAX_ROWS)

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        if len(set(self.records)) < len(self.records):
            raise ValueError("A record is listed twice")
        return self


class Cells(Records):
    """Rows past `records` go to the records that follow the cursor `after`, and then to new ones."""

    action: Literal["paste", "fill", "clear"]
    columns: list[str] = Limits(min_length=1, max_length=MAX_COLUMNS)
    rows: list[list[str]] = Limits(min_length=1)
    after: str = ""
    answers: ImportOptions = ImportOptions()


@room_page("POST", viewed="posts only read")
def texts(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    """The whole of the texts that the grid cuts short, by record and column."""
    ids = parse(Records, _posted(request)).records
    sheet = Sheet.open(access, table_id)
    found = json.loads(rereading(access, table_id, lambda reader, table: records_json(reader, table, ids)))
    if len(found) < len(ids):
        raise record_gone()
    if not all(record.get("values") for record in found):
        raise TOO_LARGE(_("That is too much text to copy. Export it instead."))
    fields = [field for field in sheet.fields.values() if field.kind.free_text]
    return JsonResponse({each["id"]: {f.id: each["values"].get(f.key) or "" for f in fields} for each in found})


@room_page("POST", writes_room=True)
def write(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.open(access, table_id)
    permissions.require_write(access, sheet.table)
    cells = parse(Cells, _posted(request))
    fields, ids = _checked_fields(sheet, cells), list(cells.records)
    if cells.after and len(ids) < len(cells.rows):
        following = _ids_after(View.read(sheet, request.GET), cells.after, len(cells.rows))
        # A record that has moved since the page drew it may be among both.
        ids = list(dict.fromkeys(ids + following))[: len(cells.rows)]
    targets = [*ids, *repeat(None, len(cells.rows) - len(ids))]
    try:
        values = read_pasted(sheet.reader, [field.column for field in fields], cells.rows, cells.answers)
    except Refusal as refusal:
        raise _at_cell(refusal, targets, None) from None
    rows = zip(targets, *values)  # noqa: B905
    starting = checked_starting_values(sheet, request.GET) if len(ids) < len(targets) else {}
    try:
        written = ranges.write_cells(access, sheet.table.id, cells.columns, rows, starting=starting, source="page")
    except Refusal as refusal:
        raise _at_cell(refusal, targets, fields) from None
    if written.status == "succeeded" and not (written.inserted or written.updated):
        return done(_("Those cells already hold these values."))
    return answer_run(written, _outcome(cells, written.inserted))


@room_page("POST", writes_room=True)
def delete(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    permissions.require_write(access, Sheet.open(access, table_id).table)
    ids = parse(Records, _posted(request)).records
    if not ids:
        raise INVALID_REQUEST(_("Select the records to delete."))
    try:
        result = ranges.delete_records(access, str(table_id), ids, source="page")
    except Refusal as refusal:
        raise _at_cell(refusal, ids, []) from None
    message = ngettext("Deleted {count} record", "Deleted {count} records", len(ids)).format(count=f"{len(ids):,}")
    return answer_run(result, message)


def _posted(request: HttpRequest) -> Any:
    return json.loads(request.POST.get("range", "").encode())


def _ids_after(view: View, cursor: str, count: int) -> list[int]:
    def read(reader: Reader, table: SnapshotTable) -> list[int]:
        statement = sorted_records(reader, table, parse(RecordFilter, view.selection), view.order_by, _id_sql)
        rows, is_cut = fetch_page(reader.snapshot, statement.page(cursor, count), gives_way=False)
        if is_cut:
            raise TOO_LARGE(_("These rows do not fit the selected cells."))
        return [int(item) for item, _key in rows]

    return rereading(view.sheet.access, view.sheet.table.id, read)


def _id_sql(_reader: Reader, _compiled: CompiledQuery) -> str:
    return "t.id::text"


def _checked_fields(sheet: Sheet, cells: Cells) -> list[Field]:
    height, width = len(cells.rows), len(cells.columns)
    if height > MAX_ROWS or height * width > MAX_CELLS:
        message = _("At most {rows} rows and {cells} cells can be changed at once. Import a file for more.")
        raise TOO_LARGE(message.format(rows=f"{MAX_ROWS:,}", cells=f"{MAX_CELLS:,}"))
    if len(set(cells.columns)) < width or len(cells.records) > height or set(map(len, cells.rows)) != {width}:
        raise INVALID_REQUEST(_("These rows do not fit the selected cells."))
    fields = [sheet.field(column_id) for column_id in cells.columns]
    for position, field in enumerate(fields):
        if not field.editable or (field.kind.holds_files and any(row[position] for row in cells.rows)):
            raise INVALID_REQUEST(_("{column} cannot be written from here.").format(column=field.name))
    return fields


def _at_cell(refusal: Refusal, ids: Sequence[int | None], fields: Sequence[Field] | None) -> Refusal:
    """Says which cell is at fault. Without `fields`, the refusal is of a value, and names its place already."""
    if not (row := refusal.extra.get("row")):
        return refusal
    record, column_id = ids[row - 1], refusal.extra.get("column_id")
    message, answers = for_reader(refusal.message), []
    if fields is not None:
        place = f"#{record}" if record else _("New record in row {row}").format(row=row)
        place = " › ".join([place, *(field.name for field in fields if field.id == column_id)])
        message = _("{place}: {message}").format(place=place, message=message)
    elif question := question_of(refusal):
        message = f"{question.example} {question.text}"
        answers = [
            {"name": refusal.extra["parameter"], "value": value, "label": label} for value, label in question.answers
        ]
    return CellRefusal(refusal.kind, message, {"row": row, "record": record, "column": column_id, "answers": answers})


def _outcome(cells: Cells, added: int) -> str:
    count = len(cells.rows) * len(cells.columns)
    outcome = {
        "paste": ngettext("Pasted {count} cell", "Pasted {count} cells", count),
        "fill": ngettext("Filled {count} cell", "Filled {count} cells", count),
        "clear": ngettext("Cleared {count} cell", "Cleared {count} cells", count),
    }[cells.action].format(count=f"{count:,}")
    if not added:
        return outcome
    with_added = ngettext("{outcome}, adding {count} record", "{outcome}, adding {count} records", added)
    return with_added.format(outcome=outcome, count=f"{added:,}")
