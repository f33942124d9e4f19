"""A table's settings: its name, who may use it, its tags and its rules."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.accounts.people import colleagues
from chatrooms.core.models import User
from chatrooms.core.pages.people import people_choices
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.merging import Part, State
from chatrooms.core.web.pages import FieldErrors, go_to, room_page, user_of
from chatrooms.core.web.pages.editing import merged, opened_state
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.changes import tables, tags
from chatrooms.tables.pages.columns import formula_columns
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.reads.labels import automatic_label
from chatrooms.tables.schemas import ModeratorSpec, TablePatch, TagSpec
from chatrooms.tables.writes.approvals import rules
from chatrooms.tables.writes.schemas import ApprovalRuleSpec


@room_page("GET", "POST", writes_room=True)
def general(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    table = sheet.table
    if request.method == "POST":
        parts = _general_parts(sheet)
        given = {key: str(request.POST[key]).replace("\r\n", "\n") for key in parts if key in request.POST}
        with sheet.held_still() as sheet:
            patch = parse(TablePatch, merged(request, given, _general_state(sheet), parts))
            tables.update_table(sheet.access, table_id, patch)
        return _back(request, sheet)
    room_tags = tags.list_tags(access)
    context = {
        "sheet": sheet,
        "state": _general_state(sheet),
        "label_choices": [field for field in sheet.fields.values() if field.kind.can_be_label],
        "automatic_label": automatic_label(table),
        "moderators": people(access, table.moderator_ids),
        "tags": [tag for tag in room_tags if table.id in tag.table_ids],
        "other_tags": [tag for tag in room_tags if table.id not in tag.table_ids],
        "groups": {" ".join(ids): " + ".join(table.column(id_).name for id_ in ids) for ids in table.unique_together},
        "uniquable": [column for column in table.columns if "unique" in column.kind.keys],
    }
    return render(request, "tables/general.html", context)


@room_page("POST", writes_room=True)
def moderators(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    if not (given := request.POST.get("remove") or request.POST.get("user_id")):
        raise FieldErrors({"user_id": _("Choose a person.")})
    user_id, moderates = parse(ModeratorSpec, {"user_id": given}).user_id, "remove" not in request.POST
    if tables.set_moderator(access, table_id, user_id, moderates=moderates).can_manage:
        return _back(request, sheet)
    return go_to(request, room_url("tables:index", access), _("Saved"))


@room_page("POST", writes_room=True)
def tagging(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    name = parse(TagSpec, {"name": request.POST.get("remove") or request.POST.get("name", ""), "table_ids": []}).name
    tags.tag_table(access, sheet.table.id, name, tagged="remove" not in request.POST)
    return _back(request, sheet)


@room_page("POST", writes_room=True)
def unique_groups(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    chosen = request.POST.getlist("columns")
    if "remove" not in request.POST and len(chosen) < 2:
        raise FieldErrors({"columns": _("Choose at least two columns.")})
    with sheet.held_still() as sheet:
        groups = [[*ids] for ids in sheet.table.unique_together if " ".join(ids) != request.POST.get("remove")]
        if "remove" not in request.POST:
            groups.append(chosen)
        tables.update_table(sheet.access, table_id, parse(TablePatch, {"unique_together": groups}))
    return _back(request, sheet)


@room_page("POST", writes_room=True)
def delete_table(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    tables.delete_table(access, table_id)
    return go_to(request, room_url("tables:index", access), _("Deleted. You can restore it from “Deleted items”."))


@room_page("GET", "POST", writes_room=True)
def approval(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    if request.method == "POST":
        if "remove" in request.POST:
            rules.clear_approval_rule(access, table_id)
        else:
            _save_rule(request, sheet)
        return go_to(request, request.path, _("Saved"))
    rule = rules.find_approval_rule(access, table_id)
    context = {
        "sheet": sheet,
        "rule": rule,
        "state": _rule_state(rule),
        "on": rule.on if rule else ["insert", "update", "delete"],
        "approvers": people(access, (rule and rule.approver_ids) or ()),
        "formula_columns": formula_columns(sheet),
    }
    return render(request, "tables/approval.html", context)


@room_page()
def person_choices(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return people_choices(request, colleagues(user_of(request)))


def people(access: RoomAccess, user_ids: Collection[UUID | str]) -> list[User]:
    return list(User.objects.filter(company_id=access.company_id, id__in=user_ids).order_by("username"))


def _general_state(sheet: Sheet) -> State:
    table = sheet.table
    description = (table.description or "").replace("\r\n", "\n")
    return {
        "name": table.name,
        "description": description,
        "member_access": table.member_access,
        "label": table.label_id,
    }


def _general_parts(sheet: Sheet) -> dict[str, Part]:
    rights = {"write": _("View and edit"), "read": _("View only"), "none": _("No access")}
    return {
        "name": Part(_("Table name")),
        "description": Part(_("Description")),
        "member_access": Part(_("What members of this room can do"), show=lambda name: rights.get(name, name)),
        "label": Part(_("Records are named by"), show=lambda id_: sheet.table.value_keys.get(id_, _("Automatic"))),
    }


def _rule_state(rule: ApprovalRuleSpec | None) -> State:
    """`who` is a list of people, or a formula."""
    if rule is None:
        return {"enabled": False, "on": None, "when": "", "who": None}
    who = (rule.approvers or "").replace("\r\n", "\n") or sorted(map(str, rule.approver_ids or ()))
    return {"enabled": True, "on": sorted(rule.on), "when": (rule.when or "").replace("\r\n", "\n"), "who": who}


def _save_rule(request: HttpRequest, sheet: Sheet) -> None:
    def names(who: Any) -> str:
        return ", ".join(person.name for person in people(sheet.access, who)) if isinstance(who, list) else who

    kinds = {"insert": _("Adding a record"), "update": _("Changing a record"), "delete": _("Deleting a record")}
    parts = {
        "on": Part(_("Changes that need approval"), "members", lambda on: ", ".join(kinds[each] for each in on)),
        "when": Part(_("Only when")),
        "who": Part(_("Who approves"), "members", names),
    }
    mine = _rule_state(_posted_rule(request))
    with sheet.held_still() as sheet:
        current = _rule_state(rules.find_approval_rule(sheet.access, sheet.table.id))
        if current["enabled"]:
            mine = merged(request, mine, current, parts)
        elif opened_state(request).get("enabled"):
            switch = {"enabled": Part(_("Hold changes until someone approves"))}
            if not merged(request, mine, current, switch, opened={"enabled": None})["enabled"]:
                return
        who = {"approver_ids" if isinstance(mine["who"], list) else "approvers": mine["who"]}
        spec = parse(ApprovalRuleSpec, {**who, "on": mine["on"], "when": mine["when"] or None})
        rules.set_approval_rule(sheet.access, sheet.table.id, spec)


def _posted_rule(request: HttpRequest) -> ApprovalRuleSpec:
    form = request.POST
    if not form.getlist("on"):
        raise FieldErrors({"on": _("Choose at least one kind of change.")})
    if form.get("by") == "formula":
        who: dict[str, object] = {"approvers": form.get("approvers", "").strip()}
    else:
        who = {"approver_ids": [user_id for user_id in form.getlist("approver_ids") if user_id]}
    if not all(who.values()):
        raise FieldErrors(dict.fromkeys(who, _("Say who approves.")))
    return parse(ApprovalRuleSpec, {**who, "on": form.getlist("on"), "when": form.get("when", "").strip() or None})


def _back(request: HttpRequest, sheet: Sheet) -> HttpResponse:
    return go_to(request, f"{sheet.url}/settings", _("Saved"))
