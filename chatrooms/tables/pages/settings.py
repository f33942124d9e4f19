"""A table's settings: its name, who may use it, its tags and its rules."""

from collections.abc import Collection
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.access import RoomAccess
from chatrooms.core.models import User
from chatrooms.core.pages.kit import FieldErrors, go_to, room_page, user_of
from chatrooms.core.pages.kit.sidebar import room_url
from chatrooms.core.pages.people import people_choices
from chatrooms.core.people import colleagues
from chatrooms.core.shapes import parse
from chatrooms.tables import table_changes, tags
from chatrooms.tables.pages.columns import formula_columns
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.shapes import ModeratorSpec, TablePatch, TagSpec
from chatrooms.tables.writes import rules
from chatrooms.tables.writes.shapes import ApprovalRuleSpec


@room_page("GET", "POST", writes_room=True)
def general(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    table = sheet.table
    if request.method == "POST":
        given = {key: request.POST.get(key) for key in ("name", "description", "member_access")}
        table_changes.update_table(access, table_id, parse(TablePatch, given))
        return _back(request, sheet)
    room_tags = tags.list_tags(access)
    context = {
        "sheet": sheet,
        "moderators": people(access, table.moderator_ids),
        "tags": [tag for tag in room_tags if table.id in tag.table_ids],
        "other_tags": [tag for tag in room_tags if table.id not in tag.table_ids],
        "groups": [" + ".join(table.column(id_).name for id_ in group) for group in table.unique_together],
        "uniquable": [column for column in table.columns if "unique" in column.kind.keys],
    }
    return render(request, "tables/general.html", context)


@room_page("POST", writes_room=True)
def moderators(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    if not (given := request.POST.get("remove") or request.POST.get("user_id")):
        raise FieldErrors({"user_id": _("Choose a person.")})
    user_id, moderates = parse(ModeratorSpec, {"user_id": given}).user_id, "remove" not in request.POST
    if table_changes.set_moderator(access, table_id, user_id, moderates=moderates).can_manage:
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
    groups = [
        [*ids] for place, ids in enumerate(sheet.table.unique_together) if str(place) != request.POST.get("remove")
    ]
    if "remove" not in request.POST:
        if len(chosen := request.POST.getlist("columns")) < 2:
            raise FieldErrors({"columns": _("Choose at least two columns.")})
        groups.append(chosen)
    table_changes.update_table(access, table_id, parse(TablePatch, {"unique_together": groups}))
    return _back(request, sheet)


@room_page("POST", writes_room=True)
def delete_table(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    table_changes.delete_table(access, table_id)
    return go_to(request, room_url("tables:index", access), _("Deleted. You can restore it from “Deleted items”."))


@room_page("GET", "POST", writes_room=True)
def approval(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    if request.method == "POST":
        if "remove" in request.POST:
            rules.clear_approval_rule(access, table_id)
        else:
            rules.set_approval_rule(access, table_id, _posted_rule(request))
        return go_to(request, request.path, _("Saved"))
    rule = rules.find_approval_rule(access, table_id)
    context = {
        "sheet": sheet,
        "rule": rule,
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
