"""The triggers tab of a table's settings."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.merging import Part, State
from chatrooms.core.web.pages import FieldErrors, go_to, room_page
from chatrooms.core.web.pages.editing import SECRET, merged, opened_state, secret_digest, without_digest
from chatrooms.tables.pages.columns import formula_columns
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.settings import people
from commands.authoring.catalog import visible_commands
from commands.automation.models import Trigger
from commands.automation.ownership import owners_of
from commands.automation.pages.destinations import destination_in_words, tool_names, with_destination
from commands.automation.pages.formula_inputs import boxes, formula_text, read_boxes
from commands.automation.schemas import MAX_ACTIONS, TriggerOut, TriggerSpec
from commands.automation.triggers import triggers
from commands.automation.triggers.actions import USER_ID, load_action
from commands.execution.inputs import input_fields
from commands.permissions import as_id
from commands.schemas import InputField

Draft = dict[str, Any]
"""An action as the form holds it, complete or not. `saved` is its place in the saved trigger, if it has one."""


@room_page()
def trigger_list(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    # Viewing the room as a moderator does not open their triggers to a manager.
    is_moderator = access.user_id in sheet.table.moderator_ids and not access.viewer_id
    found = triggers.list_triggers(access, table_id) if is_moderator else []
    owners = owners_of(access, (trigger.creator_id for trigger in found))
    listed = [(trigger, owners[trigger.creator_id]) for trigger in found]
    return render(request, "tables/triggers.html", {"sheet": sheet, "triggers": listed, "is_moderator": is_moderator})


@room_page("GET", "POST", writes_room=True)
def edit_trigger(
    request: HttpRequest, access: RoomAccess, table_id: UUID, trigger_id: UUID | None = None
) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    access.require_writable()
    saved = triggers.get_trigger(access, table_id, trigger_id) if trigger_id else None
    before = (opened_state(request) or _state(saved)).get("actions", []) if saved else []
    if request.method == "GET":
        drafts = [{**action, "saved": place} for place, action in enumerate(before)] or [{"type": "notify"}]
        return _dialog(request, sheet, saved, drafts)
    form = request.POST
    places = [place for place in range(len(form.getlist("type")[:MAX_ACTIONS])) if str(place) != form.get("remove")]
    drafts = [_draft(access, form, place, before) for place in places]
    if "redraw" in request.GET:
        return _dialog(request, sheet, saved, drafts + [{"type": "notify"}] * ("add" in form))
    mine = {
        "name": form.get("name"),
        "on": form.get("on"),
        "when": form.get("when", "").replace("\r\n", "\n").strip() or None,
        "actions": [_action(place, draft) for place, draft in enumerate(drafts)],
    }
    if saved:
        with sheet.held_still() as sheet:
            saved = triggers.get_trigger(sheet.access, table_id, saved.id)
            fields = merged(request, mine, _state(saved), _parts(sheet.access))
            fields |= {"actions": [*map(without_digest, fields["actions"])], "enabled": saved.enabled}
            triggers.replace_trigger(sheet.access, table_id, saved.id, parse(TriggerSpec, fields))
    else:
        triggers.create_trigger(access, table_id, parse(TriggerSpec, mine))
    return _back(request, sheet)


@room_page("POST", writes_room=True)
def switch_trigger(request: HttpRequest, access: RoomAccess, table_id: UUID, trigger_id: UUID) -> HttpResponse:
    with Sheet.manage(access, table_id).held_still() as sheet:
        saved = triggers.get_trigger(sheet.access, table_id, trigger_id)
        fields = saved.model_dump(include=set(TriggerSpec.model_fields)) | {"enabled": "resume" in request.POST}
        triggers.replace_trigger(sheet.access, table_id, trigger_id, TriggerSpec(**fields))
    return _back(request, sheet)


@room_page("POST", writes_room=True)
def delete_trigger(request: HttpRequest, access: RoomAccess, table_id: UUID, trigger_id: UUID) -> HttpResponse:
    triggers.delete_trigger(access, table_id, trigger_id)
    return _back(request, Sheet.open(access, table_id))


def _back(request: HttpRequest, sheet: Sheet) -> HttpResponse:
    return go_to(request, f"{sheet.url}/settings/triggers", _("Saved"))


def _state(saved: TriggerOut) -> State:
    """A webhook goes with a digest of its secrets, which the form does not show."""
    state = saved.model_dump(mode="json", include={"name", "on", "when", "actions"})
    for action, stored in zip(state["actions"], Trigger.objects.get(id=saved.id).actions, strict=False):
        if action["type"] == "webhook":
            action[SECRET] = secret_digest(load_action(stored))
    return state


def _parts(access: RoomAccess) -> dict[str, Part]:
    events = {
        "created": _("A record is added"),
        "updated": _("A record is changed"),
        "deleted": _("A record is deleted"),
    }
    return {
        "name": Part(_("Trigger name")),
        "on": Part(_("Starts when"), show=lambda event: events.get(event, event)),
        "when": Part(_("Only when")),
        "actions": Part(_("Then"), "nested", lambda actions: "\n".join(_in_words(access, each) for each in actions)),
    }


def _in_words(access: RoomAccess, action: Draft) -> str:
    if action["type"] == "notify":
        shown = _shown(access, action)
        recipients = ", ".join([*(person.name for person in shown["people"]), *shown["formulas"]])
        return f"{_('Notify people')} ({recipients}): {action['message']}"
    if action["type"] == "invoke_command":
        command = visible_commands(access).filter(id=as_id(action["command_id"])).first()
        inputs = ", ".join(f"{name} = {formula_text(value)}" for name, value in action["inputs"].items())
        return f"{_('Run a command')}: {command.name if command else ''} ({inputs})"
    return f"{_('Send to a web address')}: {destination_in_words(action, tool_names(access))}"


def _dialog(request: HttpRequest, sheet: Sheet, saved: TriggerOut | None, drafts: list[Draft]) -> HttpResponse:
    commands = visible_commands(sheet.access).order_by("name").values("id", "name")
    context = {
        "sheet": sheet,
        "trigger": saved,
        "state": saved and _state(saved),
        "actions": [_shown(sheet.access, draft, place) for place, draft in enumerate(drafts)],
        "can_add": len(drafts) < MAX_ACTIONS,
        "commands": commands,
        "tools": tool_names(sheet.access),
        "formula_columns": formula_columns(sheet),
    }
    return render(request, "tables/trigger.html", context)


def _fields(access: RoomAccess, command_id: str | None) -> list[InputField]:
    """A command that is not on offer, such as another moderator's private one, shows as not yet chosen."""
    is_offered = command_id and visible_commands(access).filter(id=as_id(command_id)).exists()
    return input_fields(access, str(command_id)) if is_offered else []


def _shown(access: RoomAccess, draft: Draft, place: int = 0) -> Draft:
    named = draft.get("recipients") or []
    recipients = [named] if isinstance(named, str) else named
    return {
        **draft,
        "people": people(access, [each for each in recipients if USER_ID.fullmatch(each)]),
        "formulas": [each for each in recipients if not USER_ID.fullmatch(each)],
        "boxes": boxes(_fields(access, draft.get("command_id")), draft.get("inputs", {}), f"actions[{place}].inputs"),
    }


def _draft(access: RoomAccess, form: QueryDict, place: int, before: list[Draft]) -> Draft:
    """What the form does not show of a saved action, such as a webhook's headers, is kept."""
    kind, prefix = form.getlist("type")[place], f"actions[{place}]"
    same = ({**each, "saved": at} for at, each in enumerate(before) if str(at) == form.get(f"{prefix}.saved"))
    draft: Draft = next((each for each in same if each["type"] == kind), {"type": kind})
    if kind == "notify":
        recipients = [each for each in form.getlist(f"{prefix}.recipients") if each]
        named = draft.get("recipients") or []
        if set(recipients) == ({named} if isinstance(named, str) else set(named)):
            recipients = named
        return draft | {"recipients": recipients, "message": form.get(f"{prefix}.message", "").replace("\r\n", "\n")}
    if kind == "webhook":
        return with_destination(draft, form, f"{prefix}.")
    command_id = form.get(f"{prefix}.command_id")
    fields = _fields(access, command_id) if command_id == form.get(f"{prefix}.was") else []
    inputs = read_boxes(form, fields, draft.get("inputs"), f"{prefix}.inputs")
    return draft | {"command_id": command_id, "inputs": inputs}


def _action(place: int, draft: Draft) -> Draft:
    needed = {"notify": ("recipients", "message"), "invoke_command": ("command_id",)}.get(draft["type"], ("url",))
    missing = [key for key in needed if not (draft.get(key) or draft.get("api_tool_id"))]
    if missing:
        raise FieldErrors({f"actions[{place}].{key}": _("Fill this in.") for key in missing})
    return {key: value for key, value in draft.items() if key != "saved"}
