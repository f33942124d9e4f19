"""The triggers tab of a table's settings."""

import re
from itertools import filterfalse
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.mail.addresses import is_address
from chatrooms.core.mail.sending import mail_is_on
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.merging import Part, State
from chatrooms.core.web.pages import FieldErrors, go_to, room_page
from chatrooms.core.web.pages.editing import SECRET, merged, opened_state, secret_digest, without_digest
from chatrooms.tables.pages.columns import formula_columns
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.pages.settings import people
from commands.authoring.catalog import visible_commands
from commands.automation.models import Trigger
from commands.automation.ownership import owners_of
from commands.automation.pages.destinations import destination_in_words, tool_names, with_destination
from commands.automation.pages.events import EVENTS, event_in_words
from commands.automation.pages.formula_inputs import boxes, formula_text, read_boxes
from commands.automation.schemas import MAX_ACTIONS, MAX_DAYS, TriggerOut, TriggerSpec
from commands.automation.triggers import triggers
from commands.automation.triggers.actions import load_action
from commands.execution.inputs import input_fields
from commands.language.recipients import USER_ID, entries, is_plain
from commands.permissions import as_id
from commands.schemas import InputField

_NEEDED = {
    "notify": ("recipients", "message"),
    "mail": ("recipients", "subject", "message"),
    "invoke_command": ("command_id",),
}

Draft = dict[str, Any]
"""An action as the form holds it, complete or not. `saved` is its place in the saved trigger, if it has one."""


@room_page()
def trigger_list(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.manage(access, table_id)
    # Viewing the room as a moderator does not open their triggers to a manager.
    is_moderator = access.user_id in sheet.table.moderator_ids and not access.viewer_id
    found = triggers.list_triggers(access, table_id) if is_moderator else []
    owners = owners_of(access, (trigger.creator_id for trigger in found))
    listed = [
        (trigger, owners[trigger.creator_id], event_in_words(trigger.on, trigger.model_dump()["date"]))
        for trigger in found
    ]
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
        "date": _date(form) if form.get("on") == "date" else None,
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
    state = saved.model_dump(mode="json", include={"name", "on", "date", "when", "actions"})
    for action, stored in zip(state["actions"], Trigger.objects.get(id=saved.id).actions, strict=False):
        if action["type"] == "webhook":
            action[SECRET] = secret_digest(load_action(stored))
    return state


def _parts(access: RoomAccess) -> dict[str, Part]:
    return {
        "name": Part(_("Trigger name")),
        "on": Part(_("Starts when"), show=event_in_words),
        "date": Part(_("Date"), show=lambda date: event_in_words("", date)),
        "when": Part(_("Only when")),
        "actions": Part(_("Then"), "nested", lambda actions: "\n".join(_in_words(access, each) for each in actions)),
    }


def _in_words(access: RoomAccess, action: Draft) -> str:
    if action["type"] in ("notify", "mail"):
        shown = _shown(access, action)
        recipients = ", ".join([*(person.name for person in shown["people"]), *shown["formulas"], *shown["addresses"]])
        lead = _("Notify people") if action["type"] == "notify" else f"{_('Send an email')}: {action['subject']}"
        return f"{lead} ({recipients}): {action['message']}"
    if action["type"] == "invoke_command":
        command = visible_commands(access).filter(id=as_id(action["command_id"])).first()
        inputs = ", ".join(f"{name} = {formula_text(value)}" for name, value in action["inputs"].items())
        return f"{_('Run a command')}: {command.name if command else ''} ({inputs})"
    return f"{_('Send to a web address')}: {destination_in_words(action, tool_names(access))}"


def _dialog(request: HttpRequest, sheet: Sheet, saved: TriggerOut | None, drafts: list[Draft]) -> HttpResponse:
    commands = visible_commands(sheet.access).order_by("name").values("id", "name")
    columns = formula_columns(sheet)
    context = {
        "sheet": sheet,
        "trigger": saved,
        "state": saved and _state(saved),
        "actions": [_shown(sheet.access, draft, place) for place, draft in enumerate(drafts)],
        "can_add": len(drafts) < MAX_ACTIONS,
        "commands": commands,
        "tools": tool_names(sheet.access),
        "formula_columns": columns,
        "events": EVENTS,
        "dates": _date_choices(columns, saved),
        "days": abs(saved.date.days_before) if saved and saved.date else 1,
        "user_columns": {text: field.name for field, text in columns if field.kind.holds_user},
        "text_columns": {text: field.name for field, text in columns if field.kind.free_text},
        "mail_is_on": mail_is_on(),
    }
    return render(request, "tables/trigger.html", context)


def _date_choices(columns: list[tuple[Field, str]], saved: TriggerOut | None) -> dict[str, str]:
    """The date columns, and a saved formula that is none of them."""
    choices = {text: field.name for field, text in columns if field.kind.has_date}
    return ({saved.date.value: saved.date.value} if saved and saved.date else {}) | choices


def _date(form: QueryDict) -> dict[str, Any]:
    if not form.get("date.value"):
        raise FieldErrors({"date.value": _("Choose a date column.")})
    days = form.get("date.days_before", "").strip()
    if not (re.fullmatch("[0-9]{1,3}", days) and int(days) <= MAX_DAYS):
        raise FieldErrors({"date.days_before": _("Enter a whole number from 0 to {most}.").format(most=MAX_DAYS)})
    sign = -1 if form.get("date.side") == "after" else 1
    return {"value": form["date.value"], "days_before": sign * int(days), "at": form.get("date.at") or None}


def _fields(access: RoomAccess, command_id: str | None) -> list[InputField]:
    """A command that is not on offer, such as another moderator's private one, shows as not yet chosen."""
    is_offered = command_id and visible_commands(access).filter(id=as_id(command_id)).exists()
    return input_fields(access, str(command_id)) if is_offered else []


def _shown(access: RoomAccess, draft: Draft, place: int = 0) -> Draft:
    recipients = entries(draft.get("recipients") or [])
    return {
        **draft,
        "people": people(access, [each for each in recipients if USER_ID.fullmatch(each)]),
        "formulas": [each for each in recipients if not is_plain(each)],
        "addresses": [*filter(is_address, recipients), *draft.get("mistyped", ())],
        "boxes": boxes(_fields(access, draft.get("command_id")), draft.get("inputs", {}), f"actions[{place}].inputs"),
    }


def _draft(access: RoomAccess, form: QueryDict, place: int, before: list[Draft]) -> Draft:
    """What the form does not show of a saved action, such as a webhook's headers, is kept."""
    kind, prefix = form.getlist("type")[place], f"actions[{place}]"
    same = ({**each, "saved": at} for at, each in enumerate(before) if str(at) == form.get(f"{prefix}.saved"))
    draft: Draft = next((each for each in same if each["type"] == kind), {"type": kind})
    if kind in ("notify", "mail"):
        return draft | _message(form, prefix, kind, draft.get("recipients") or [])
    if kind == "webhook":
        return with_destination(draft, form, f"{prefix}.")
    command_id = form.get(f"{prefix}.command_id")
    fields = _fields(access, command_id) if command_id == form.get(f"{prefix}.was") else []
    inputs = read_boxes(form, fields, draft.get("inputs"), f"{prefix}.inputs")
    return draft | {"command_id": command_id, "inputs": inputs}


def _message(form: QueryDict, prefix: str, kind: str, before: str | list[str]) -> Draft:
    chosen = [each for each in form.getlist(f"{prefix}.recipients") if each]
    fields: Draft = {"message": form.get(f"{prefix}.message", "").replace("\r\n", "\n")}
    if kind == "mail":
        typed = re.findall(r"[^\s,;，；、]+", form.get(f"{prefix}.addresses", ""))
        chosen += [*filter(None, [form.get(f"{prefix}.column")]), *filter(is_address, typed)]
        fields |= {"subject": form.get(f"{prefix}.subject", ""), "mistyped": [*filterfalse(is_address, typed)]}
    return fields | {"recipients": before if set(chosen) == set(entries(before)) else list(dict.fromkeys(chosen))}


def _action(place: int, draft: Draft) -> Draft:
    if mistyped := draft.get("mistyped"):
        fault = _("“{text}” is not one email address.").format(text=mistyped[0][:100])
        raise FieldErrors({f"actions[{place}].addresses": fault})
    needed = _NEEDED.get(draft["type"], ("url",))
    missing = [key for key in needed if not (draft.get(key) or draft.get("api_tool_id"))]
    if missing:
        raise FieldErrors({f"actions[{place}].{key}": _("Fill this in.") for key in missing})
    return {key: value for key, value in draft.items() if key not in ("saved", "mistyped")}
