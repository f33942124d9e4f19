"""A table's Access tab, and the dialog that changes one of its rules."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import format_path, parse
from chatrooms.core.web.merging import Part
from chatrooms.core.web.pages import FieldErrors, go_to, room_page
from chatrooms.core.web.pages.editing import merged
from chatrooms.tables.changes.access_rules import checked_rule, get_access_rules, set_access_rules
from chatrooms.tables.pages.access.cases import Cases
from chatrooms.tables.pages.columns import formula_columns
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.schemas import AccessRules, Rules


@dataclass(frozen=True)
class Place:
    """Where one rule goes: it is on reading or writing, for the table's records or for one column."""

    sheet: Sheet
    kind: str
    field: Field | None = None

    @classmethod
    def asked_for(cls, request: HttpRequest, sheet: Sheet, kind: str) -> "Place":
        return cls(sheet, kind, sheet.field(request.GET["column"]) if "column" in request.GET else None)

    @property
    def title(self) -> str:
        if self.field is None:
            return _("Who sees a record") if self.kind == "read" else _("Who may change a record")
        title = _("Who sees “{column}”") if self.kind == "read" else _("Who may change “{column}”")
        return title.format(column=self.field.name)

    def without_rule(self, rules: AccessRules) -> str:
        if self.field and replace(self, kind="read").rule_in(rules):
            return _("Whoever sees it and may change the record")
        if self.field:
            return _("Same as the record")
        return _("Everyone") if self.kind == "read" else _("Everyone who sees it")

    @property
    def url(self) -> str:
        return f"{self.sheet.url}/settings/access/{self.kind}" + (f"?column={self.field.id}" if self.field else "")

    def rule_in(self, rules: AccessRules) -> str:
        owner = rules.columns.get(self.field.key, Rules()) if self.field else rules
        return _lines(getattr(owner, self.kind) or "")

    def with_rule(self, rules: AccessRules, rule: str) -> AccessRules:
        spec = rules.model_dump()
        owner = spec["columns"].setdefault(self.field.key, {}) if self.field else spec
        owner[self.kind] = rule or None
        return parse(AccessRules, spec)

    def faults_in(self, refusal: Refusal) -> str:
        """What the checker says of this rule."""
        path = format_path(("columns", self.field.key, self.kind) if self.field else (self.kind,))
        faults = [each for each in refusal.extra.get("errors", ()) if each["path"] == path]
        return " ".join(f"{each['message']} {each.get('hint', '')}".strip() for each in faults)


@room_page("GET", "POST", writes_room=True)
def access_tab(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    if request.method == "POST":
        _save_message(request, sheet)
        return go_to(request, request.path, _("Saved"))
    rules, cases = get_access_rules(access, table_id), Cases(sheet)

    def shown(kind: str, field: Field | None = None) -> dict[str, Any]:
        place = Place(sheet, kind, field)
        rule = place.rule_in(rules)
        return {"place": place, "rule": rule, "words": cases.in_words(rule) if rule else [place.without_rule(rules)]}

    context = {
        "sheet": sheet,
        "state": _message_state(rules),
        "seeing": shown("read"),
        "changing": shown("write"),
        "columns": [(field, shown("read", field), shown("write", field)) for field in sheet.fields.values()],
    }
    return render(request, "tables/access/tab.html", context)


@room_page("GET", "POST", writes_room=True)
def edit_rule(request: HttpRequest, access: RoomAccess, table_id: UUID, kind: str) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    if request.method == "POST":
        with sheet.held_still() as sheet:
            place = Place.asked_for(request, sheet, kind)
            _save_rule(request, place)
        return go_to(request, f"{sheet.url}/settings/access", _("Saved: {rule}").format(rule=place.title))
    place, cases = Place.asked_for(request, sheet, kind), Cases(sheet)
    rule = place.rule_in(get_access_rules(access, table_id))
    context = {
        "place": place,
        "state": {"rule": rule},
        "cases": cases,
        "words": cases.in_words(rule),
        "formula_columns": formula_columns(sheet),
    }
    return render(request, "tables/access/rule.html", context)


@room_page("POST", viewed="posts only read")
def rule_in_words(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    """What the rule that is being typed would mean, or what is wrong with it."""
    place = Place(Sheet.manage(access, table_id), "read")
    try:
        rule = checked_rule(access, table_id, _posted(request, "rule") or None)
    except Refusal as refusal:
        return render(request, "tables/access/meaning.html", {"fault": place.faults_in(refusal) or refusal.message})
    return render(request, "tables/access/meaning.html", {"words": Cases(place.sheet).in_words(rule)})


def _save_rule(request: HttpRequest, place: Place) -> None:
    access, table_id = place.sheet.access, place.sheet.table.id
    if "rule" not in request.POST:
        raise FieldErrors({"rule": _("Fill this in.")})
    rules = get_access_rules(access, table_id)
    parts = {"rule": Part(place.title, show=lambda rule: rule or _("Everyone"))}
    rule = merged(request, {"rule": _posted(request, "rule")}, {"rule": place.rule_in(rules)}, parts)["rule"]
    try:
        set_access_rules(access, table_id, place.with_rule(rules, rule))
    except Refusal as refusal:
        if faults := place.faults_in(refusal):
            raise FieldErrors({"rule": faults}) from None
        raise


def _save_message(request: HttpRequest, sheet: Sheet) -> None:
    parts = {"message": Part(_("What to tell someone whose change is refused"))}
    with sheet.held_still() as sheet:
        rules = get_access_rules(sheet.access, sheet.table.id)
        message = merged(request, {"message": _posted(request, "message")}, _message_state(rules), parts)
        set_access_rules(sheet.access, sheet.table.id, parse(AccessRules, rules.model_dump() | message))


def _message_state(rules: AccessRules) -> dict[str, str]:
    return {"message": _lines(rules.message or "")}


def _posted(request: HttpRequest, name: str) -> str:
    return _lines(request.POST.get(name, ""))


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
