"""Importing a file. The browser keeps the file, and sends it with each preview."""

from dataclasses import dataclass
from typing import IO, Any, cast
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import FieldErrors, go_to, room_page
from chatrooms.tables import permissions
from chatrooms.tables.pages.fields import TYPES, Sheet, managed_tables, table_url
from chatrooms.tables.pages.import_questions import ANSWER_LABELS, CHOICES, question_of
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.transfer.columns.matching import is_importable
from chatrooms.tables.transfer.importing import import_into_table, import_new_table
from chatrooms.tables.transfer.schemas import ImportedTable, ImportOptions, ImportReport

SKIP = "skip"
_ROWS_SHOWN = 10
_TYPES = tuple(name for name, kind in COLUMN_TYPES.items() if kind.importable and not kind.holds_link)
_RARE_OPTIONS = ("separator", "header_row", "first_row", "last_row", "date_order", "calendar", "decimal_mark")
_OPTIONS = ("name", "key", "sheet", "encoding", *_RARE_OPTIONS, *ANSWER_LABELS)


@dataclass(frozen=True)
class FileColumn:
    reference: str
    """Its header, or its position as `#3`."""
    header: str
    choice: str = ""
    """A type, `link <table id>`, a column id or `skip`; empty leaves it to the importer."""
    found: str = ""
    """What the importer made of it, in words."""


@room_page("GET", "POST", writes_room=True)
def import_page(request: HttpRequest, access: RoomAccess, table_id: UUID | None = None) -> HttpResponse:
    if request.method == "GET":
        return render(request, "tables/import.html", {"sheet": _destination(access, table_id)})
    filled_id, report = import_posted(request, access, table_id)
    return go_to(request, table_url(access, filled_id), outcome_of(report))


def outcome_of(report: ImportReport) -> str:
    if report.status == "pending_approval":
        return _("Sent for approval. The table changes once it is approved.")
    counts = {"added": f"{report.inserted:,}", "updated": f"{report.updated:,}"}
    return _("Imported: {added} added, {updated} updated").format(**counts)


def import_posted(request: HttpRequest, access: RoomAccess, table_id: UUID | str | None) -> tuple[str, ImportReport]:
    """Import what the form #import sent, into a new table if none is given. Returns the table's id too."""
    sheet = _destination(access, table_id)
    result = _run(request, access, sheet, preview=False)
    if isinstance(result, ImportedTable):
        return str(result.id), result.imported
    assert sheet
    return sheet.table.id, result


@room_page("POST", writes_room=True)
def preview(request: HttpRequest, access: RoomAccess, table_id: UUID | None = None) -> HttpResponse:
    return render(request, "tables/import_preview.html", preview_posted(request, access, table_id))


def preview_posted(request: HttpRequest, access: RoomAccess, table_id: UUID | str | None) -> dict[str, Any]:
    sheet, columns = _destination(access, table_id), _posted_columns(request.POST)
    context: dict[str, Any] = {
        "sheet": sheet,
        "given": request.POST,
        "choices": CHOICES,
        "answers": [(name, label, CHOICES[name], request.POST.get(name)) for name, label in ANSWER_LABELS.items()],
        "destinations": _destinations(access, sheet),
        "is_workbook": str(request.FILES.get("file")).lower().endswith(".xlsx"),
        "sheets": request.POST.getlist("sheets"),
    }
    try:
        report = cast(ImportReport, _run(request, access, sheet, preview=True))
    except Refusal as refusal:
        context |= _question(refusal, columns, sheet)
    else:
        context |= {"report": report, "columns": _reported_columns(report, columns, sheet), "sheets": report.sheets}
        skipped = [column.skipped for column in report.columns]
        context["rows"] = [zip(row, skipped, strict=True) for row in report.rows[:_ROWS_SHOWN]]
    context["shows_more"] = context.get("asked") in _RARE_OPTIONS or any(map(request.POST.get, _RARE_OPTIONS))
    return context


def _destination(access: RoomAccess, table_id: UUID | str | None) -> Sheet | None:
    if table_id is None:
        return None
    sheet = Sheet.open(access, table_id)
    permissions.require_write(access, sheet.table)
    return sheet


def _destinations(access: RoomAccess, sheet: Sheet | None) -> list[tuple[str, list[tuple[str, Any]]]]:
    """What a column of the file can become, in groups."""
    if sheet:
        return [(_("Columns"), [(column.id, column.name) for column in sheet.table.columns if is_importable(column)])]
    others = [(f"link {table.id}", f"→ {table.name}") for table in managed_tables(access)]
    return [
        (_("Type"), [(name, TYPES[name][0]) for name in _TYPES]),
        (_("Links to"), [("link", _("→ Another row of this file")), *others]),
    ]


def _run(request: HttpRequest, access: RoomAccess, sheet: Sheet | None, preview: bool) -> ImportedTable | ImportReport:
    if "file" not in request.FILES:
        raise FieldErrors({"file": _("Choose a file.")})
    file = cast(IO[bytes], request.FILES["file"])
    choices = {each.reference: _choice(each.choice, sheet) for each in _posted_columns(request.POST) if each.choice}
    given = {name: request.POST.get(name, "") for name in _OPTIONS}
    options = parse(ImportOptions, {**given, "columns": choices, "preview": preview})
    if sheet:
        return import_into_table(access, sheet.table.id, file, options)
    return import_new_table(access, file, options)


def _posted_columns(form: QueryDict) -> list[FileColumn]:
    rows = zip(form.getlist("reference"), form.getlist("header"), form.getlist("choice"), strict=False)
    return [FileColumn(*row) for row in rows]


def _choice(choice: str, sheet: Sheet | None) -> dict[str, Any]:
    if choice == SKIP:
        return {"skip": True}
    type_name, _space, table_id = choice.partition(" ")
    return {"column": choice} if sheet else {"type": type_name, "table": table_id or None}


def _reported_columns(report: ImportReport, posted: list[FileColumn], sheet: Sheet | None) -> list[FileColumn]:
    chosen = {column.reference: column.choice for column in posted}
    return [
        FileColumn(
            f"#{column.position}",
            column.header or column.name or "",
            chosen.get(f"#{column.position}") or chosen.get(column.header, ""),
            _("Not imported") if column.skipped else str(column.name if sheet else TYPES[column.type or "text"][0]),
        )
        for column in report.columns
    ]


def _question(refusal: Refusal, columns: list[FileColumn], sheet: Sheet | None) -> dict[str, Any]:
    """A refusal, with the control that can answer it."""
    parameter, name, position = (refusal.extra.get(key, "") for key in ("parameter", "column", "position"))
    context = {"refusal": refusal, "asked": parameter, "question": question_of(refusal), "columns": columns}
    # In a new table, a column whose values are in doubt can also be made text.
    if name and (parameter == "columns" or (position and not sheet)):
        context["asked_column"] = reference = f"#{position}" if position else name
        if all(reference not in (column.reference, column.header) for column in columns):
            context["columns"] = [*columns, FileColumn(reference, name)]
    if parameter == "sheet":
        context["sheets"] = refusal.extra.get("choices", [])
    elif "sheets" in refusal.extra:
        context["sheets"] = refusal.extra["sheets"]
    return context
