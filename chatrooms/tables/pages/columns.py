"""The dialog that adds or changes a column."""

from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core import json
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.merging import Part, State, replacements, same
from chatrooms.core.web.pages import FieldErrors, done, go_to, room_page
from chatrooms.core.web.pages.editing import merged, opened_state
from chatrooms.core.web.pages.responses import shown_query
from chatrooms.expressions import field_text
from chatrooms.tables.changes import columns as column_changes
from chatrooms.tables.changes.conversion import read_renamed
from chatrooms.tables.notation.typed import read_typed
from chatrooms.tables.pages.answers import CHANGED
from chatrooms.tables.pages.fields import ROLLUP, TYPES, Field, Sheet, managed_tables
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.pages.imports.questions import CHOICES
from chatrooms.tables.reads.descriptions import describe_column, value_kind
from chatrooms.tables.schema.column_types import COLUMN_TYPES, BadValue, ValueRules
from chatrooms.tables.schema.column_types.base import DEFAULT_SCALE
from chatrooms.tables.schema.formats import STYLES, Format
from chatrooms.tables.schemas import ColumnPatch, ColumnSettings, ColumnSpec

_NOTATIONS = {
    "decimal_mark": gettext_lazy("The present values are written as"),
    "date_order": gettext_lazy("The present values are written as"),
    "calendar": gettext_lazy("Calendar of the years"),
}


@room_page("GET", "POST", writes_room=True)
def new_column(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    if request.method == "GET":
        return _dialog(request, sheet, None)
    column_changes.add_column(access, table_id, parse(ColumnSpec, _posted(sheet, request.POST)))
    return done(event=CHANGED)


@room_page("GET", "POST", writes_room=True)
def edit_column(request: HttpRequest, access: RoomAccess, table_id: UUID, column_id: str) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    field = sheet.field(column_id)
    if request.method == "GET":
        return _dialog(request, sheet, field)
    with sheet.held_still() as sheet:
        patch = _changes(request, sheet, sheet.field(column_id))
        column_changes.update_column(sheet.access, table_id, field.id, parse(ColumnPatch, patch))
    # The grid's filters are in its address, which must follow a renamed option as saved views do.
    view, renamed = View.read(sheet, QueryDict(shown_query(request))), patch.get("rename_options", {})
    conditions = tuple(
        replace(each, value=renamed.get(each.value, each.value)) if each.field.id == field.id else each
        for each in view.conditions
    )
    if conditions == view.conditions:
        return done(event=CHANGED)
    return go_to(request, replace(view, conditions=conditions).url)


@room_page("POST", writes_room=True)
def move_column(request: HttpRequest, access: RoomAccess, table_id: UUID, column_id: str) -> HttpResponse:
    column_changes.update_column(access, table_id, column_id, parse(ColumnPatch, {"position": request.POST.get("to")}))
    return done(event=CHANGED)


@room_page("POST", writes_room=True)
def delete_column(request: HttpRequest, access: RoomAccess, table_id: UUID, column_id: str) -> HttpResponse:
    column_changes.delete_column(access, table_id, column_id)
    return done(event=CHANGED)


@room_page()
def key_choices(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    """The columns of a table that existing values could be matched with."""
    columns = Sheet.manage(access, request.GET["table"]).table.stored_columns if request.GET.get("table") else ()
    return render(request, "tables/key_choices.html", {"columns": columns})


def formula_columns(sheet: Sheet) -> list[tuple[Field, str]]:
    """Each column with the text that names it in a formula."""
    return [(field, f"$row{field_text(field.key)}") for field in sheet.fields.values()]


def _keys(type_name: str) -> frozenset[str]:
    """The parts of the dialog that a type uses."""
    if type_name == ROLLUP:
        return frozenset({"publish", "rollup", "format"})
    kind = COLUMN_TYPES[type_name]
    if kind.is_boolean:
        return frozenset({"checked"})
    return kind.keys - ({"default"} if kind.holds_user else {"rollup"})


def _format_choices(type_name: str) -> list[str]:
    """Which of the dialog's two ways to choose a format a type has."""
    if type_name == ROLLUP:
        return ["number-format"]
    kind = COLUMN_TYPES[type_name]
    choices = {"number-format": Format("number"), "link-format": Format("link")}
    return [name for name, each in choices.items() if "format" in kind.keys and each.suits(kind)]


def _notations(field: Field | None, type_name: str) -> list[str]:
    """What the dialog asks about text that becomes numbers or dates."""
    kind = COLUMN_TYPES.get(type_name)
    if not (kind and kind.is_ordered and field and (field.kind.is_text or field.kind.is_single_choice)):
        return []
    return ["decimal_mark"] if kind.is_number else ["date_order", "calendar"]


def _format_parts(style: str) -> str:
    return "format-places format-symbol" if style == "money" else "format-places"


def _dialog(request: HttpRequest, sheet: Sheet, field: Field | None) -> HttpResponse:
    column = field and describe_column(sheet.access, sheet.snapshot, field.column)
    context = {
        "sheet": sheet,
        "field": field,
        "column": column,
        "state": field and _state(sheet, field),
        "default": _default_text(field) if field else "",
        "styles": [(name, label, _format_parts(name)) for name, label in STYLES.items() if name != "link"],
        "types": [
            (name, label, " ".join([*_keys(name), *_format_choices(name), *_notations(field, name)]))
            for name, (label, _icon) in TYPES.items()
        ],
        "notations": [(name, label, CHOICES[name]) for name, label in _NOTATIONS.items()] if field else [],
        "tables": managed_tables(sheet.access),
        "formula_columns": [each for each in formula_columns(sheet) if each[0] != field],
        "rollups": _rollup_sources(sheet),
        "rollup": f"{column.rollup.link} {column.rollup.column or ''}" if column and column.rollup else "",
        "has_closed_tables": any(table.member_access == "none" for table in managed_tables(sheet.access)),
    }
    return render(request, "tables/column.html", context)


def _default_text(field: Field) -> str:
    kind, rules = field.column.kind, field.column.rules
    return kind.to_text(kind.read(field.column.default, rules), rules)


def _rollup_sources(sheet: Sheet) -> list[dict[str, Any]]:
    """For each link to this table: its records, and their columns that can be summed up."""
    return [
        {
            "label": f"{table.name} ({link.name})",
            "records": f"{link.id} ",
            "table": table.name,
            "columns": [
                (f"{link.id} {column.id}", column.name)
                for column in table.columns
                if value_kind(sheet.snapshot, column).is_ordered
            ],
        }
        for table in managed_tables(sheet.access)
        for link in table.columns
        if link.link_table_id == sheet.table.id
    ]


def _posted(sheet: Sheet, form: QueryDict) -> dict[str, Any]:
    type_name = form.get("type", "")
    if type_name not in TYPES:
        raise FieldErrors({"type": _("Choose a type.")})
    options = [option.strip() for option in form.getlist("option") if option.strip()]
    given: dict[str, Any] = {
        **{key: key in form for key in ("required", "unique", "publish")},
        **{key: form[key] for key in ("scale", "table", "expression") if form.get(key)},
        **({"options": options} if options else {}),
        "prefix": form.get("prefix", ""),
    }
    keys = _keys(type_name)
    spec = {key: value for key, value in given.items() if key in keys}
    if "default" in keys:
        spec["default"] = _default(sheet, type_name, form, options, spec.get("scale", DEFAULT_SCALE))
    if "checked" in keys:
        spec["default"] = "checked" in form or None
    if "format" in keys:
        spec["format"] = _format(form, _format_choices(type_name))
    if "rollup" in keys:
        spec["rollup"] = _rollup(sheet, form)
    return spec | {"name": form.get("name", ""), "type": "computed" if type_name == ROLLUP else type_name}


def _format(form: QueryDict, choices: list[str]) -> dict[str, Any] | None:
    if "number-format" in choices and (style := form.get("format.style")):
        symbol = form.get("format.symbol", "").strip() if style == "money" else ""
        given = {"style": style, "symbol": symbol or None, "places": form.get("format.places") or None}
        return parse(ColumnSettings, {"format": given}).model_dump()["format"]
    return {"style": "link"} if "link-format" in choices and "is_address" in form else None


def _option_rows(form: QueryDict) -> list[tuple[str, str]]:
    """What each option was called when the form opened, and what it is called in the form."""
    return list(zip(form.getlist("option-was"), map(str.strip, form.getlist("option")), strict=False))


def _default(sheet: Sheet, type_name: str, form: QueryDict, options: list[str], scale: object) -> Any:
    """It may still name an option that the same form renames."""
    places = parse(ColumnSettings, {"scale": scale}).scale or 0
    kind, rules = COLUMN_TYPES[type_name], ValueRules(places, tuple(options), sheet.access.time_zone)
    renamed = {old: new for old, new in _option_rows(form) if old and new and old not in options}
    text = form.get("default", "").replace("\r\n", "\n")
    shown_as = Format.stored(_format(form, _format_choices(type_name)))
    try:
        value = (
            read_renamed(kind, text, rules, renamed) if kind.has_options else read_typed(kind, text, rules, shown_as)
        )
        return kind.to_json(value, rules)
    except BadValue as error:
        raise FieldErrors({"default": error.about(_("Its default"))}) from None


def _rollup(sheet: Sheet, form: QueryDict) -> dict[str, Any]:
    link_id, _space, column_id = form.get("source", "").partition(" ")
    if link_id not in sheet.snapshot.columns_by_id:
        raise FieldErrors({"source": _("Choose what to sum up.")})
    return {
        "table": sheet.snapshot.columns_by_id[link_id][0].id,
        "link": link_id,
        "function": form.get("function") if column_id else "count",
        "column": column_id or None,
    }


def _state(sheet: Sheet, field: Field) -> State:
    return _comparable(describe_column(sheet.access, sheet.snapshot, field.column).model_dump())


def _comparable(settings: dict[str, Any]) -> dict[str, Any]:
    """Normalise a column's settings, so that those from a form can be compared with those stored."""
    plain: dict[str, Any] = {
        key: None if value == "" else value for key, value in json.loads(json.dumps(settings)).items()
    }
    if plain.get("scale") is not None:
        plain["scale"] = str(plain["scale"])
    if plain.get("expression"):
        plain["expression"] = plain["expression"].replace("\r\n", "\n")
    if isinstance(plain.get("default"), str):
        plain["default"] = plain["default"].replace("\r\n", "\n").strip() or None
    if plain.get("rollup"):
        plain["rollup"] = {key: plain["rollup"].get(key) for key in ("table", "link", "function", "column")}
    return plain


def _parts(sheet: Sheet) -> dict[str, Part]:
    names = {table.id: table.name for table in managed_tables(sheet.access)}
    return {
        "name": Part(_("Column name")),
        "type": Part(_("Type"), show=lambda name: str(TYPES[name][0])),
        "scale": Part(_("Decimal places")),
        "options": Part(_("Options"), "nested"),
        "table": Part(_("Links to"), show=lambda table_id: names.get(table_id, "")),
        "prefix": Part(_("Prefix")),
        "format": Part(_("Shown as"), show=lambda settings: str(Format.stored(settings) or "")),
        "expression": Part(_("Formula")),
        "rollup": Part(_("What to sum up"), show=partial(_rollup_text, sheet)),
        "default": Part(_("Default value")),
        "required": Part(_("Must be filled in")),
        "unique": Part(_("No two records may have the same value")),
        "publish": Part(_("Publish: show the result even to people who cannot see its source")),
    }


def _rollup_text(sheet: Sheet, rollup: dict[str, Any] | None) -> str:
    if rollup is None:
        return ""
    columns = {
        column.id: f"{table.name}: {column.name}" for table in managed_tables(sheet.access) for column in table.columns
    }
    return f"{rollup['function']}({columns.get(rollup['column'] or rollup['link'], '')})"


def _changes(request: HttpRequest, sheet: Sheet, field: Field) -> dict[str, Any]:
    """Only the settings that differ, so that a rename does not need the rights that a new formula would."""
    form, current = request.POST, _state(sheet, field)
    posted, opened = _posted(sheet, form), opened_state(request) or current
    wanted = merged(request, _comparable(posted), current, _parts(sheet))
    # Someone else may have given the column a type that has no use for some of this form.
    usable = {"name", "type", *COLUMN_TYPES[wanted["type"]].keys}
    patch = {key: value for key, value in wanted.items() if key in usable and not same(value, current[key])}
    patch |= {name: form[name] for name in _notations(field, wanted["type"]) if form.get(name)}
    if patch.keys() & {"expression", "rollup"}:
        patch["publish"] = posted["publish"]
    if "prefix" in patch:
        patch["prefix"] = patch["prefix"] or ""
    if "options" in patch and current["options"]:
        now_called = replacements(opened.get("options") or [], current["options"])
        rows = _option_rows(form)
        renamed = {now_called.get(old, old): new for old, new in rows if old != new and new in patch["options"]}
        patch["rename_options"] = {old: new for old, new in renamed.items() if old in current["options"] and old != new}
    if "table" in patch and form.get("key"):
        patch["key"] = form["key"]
    return patch
