"""A room's saved requests to other systems."""

from typing import Any, get_args
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.storage.database import locked
from chatrooms.core.web.merging import Part, State
from chatrooms.core.web.pages import cleaned, go_to, room_page
from chatrooms.core.web.pages.editing import SECRET, form_parts, merged, opened_state, secret_digest, value_text
from chatrooms.core.web.pages.sidebar import room_url
from commands.automation.models import ApiTool
from commands.automation.schemas import ApiToolOut, ApiToolSpec, Method
from commands.automation.webhooks import api_tools
from commands.saved_requests import REDACTED
from commands.templatetags.command_pages import as_json

CODE_BOX = {"class": "mono", "rows": 3, "spellcheck": "false"}
_SECRET_PARTS = ("url", "headers", "body")


class ApiToolForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200)
    description = forms.CharField(label=_("What it is for"), required=False, max_length=2000)
    method = forms.ChoiceField(label=_("Method"), choices=[(name, name) for name in get_args(Method)], initial="POST")
    url = forms.CharField(label=_("Address"), max_length=4000, widget=forms.TextInput({"autocomplete": "off"}))
    headers = forms.CharField(
        label=_("Headers"),
        required=False,
        widget=forms.Textarea(CODE_BOX),
        help_text=_("One on each line, such as Authorization: Bearer 1234"),
    )
    body = forms.CharField(label=_("Body, as JSON"), required=False, widget=forms.Textarea(CODE_BOX))
    open_to_workflows = forms.BooleanField(label=_("Any member’s workflow may call it"), required=False)

    def clean_headers(self) -> dict[str, str]:
        lines = [line.partition(":") for line in self.cleaned_data["headers"].splitlines() if line.strip()]
        if not all(colon for _name, colon, _value in lines):
            raise forms.ValidationError(_("Write each header as Name: value"))
        return {name.strip(): value.strip() for name, _colon, value in lines}

    def clean_body(self) -> Any:
        try:
            return json.loads(self.cleaned_data["body"] or "null")
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None


def _as_typed(tool: ApiToolOut) -> dict[str, Any]:
    headers = "\n".join(f"{name}: {value}" for name, value in tool.headers.items())
    return dict(tool) | {"headers": headers, "body": "" if tool.body is None else as_json(tool.body)}


def _state(access: RoomAccess, tool: ApiToolOut) -> State:
    """The tool's state for merging edits. Each placeholder has a digest of its secret, so that a change shows."""
    secrets = vars(api_tools.request_of_tool(access.room_id, tool.id))
    state = tool.model_dump(include=set(ApiToolForm.base_fields))
    return state | {key: {"shown": state[key], SECRET: secret_digest(secrets[key])} for key in _SECRET_PARTS}


def _secret_text(part: dict[str, Any]) -> str:
    return value_text(part["shown"]).replace(REDACTED, str(_("(a saved secret, which is never shown)")))


def _save_edit(request: HttpRequest, access: RoomAccess, tool_id: UUID, form: ApiToolForm) -> None:
    access.require_manager()
    typed, parts = cleaned(form), form_parts(form, form.fields)
    parts |= {key: Part(form[key].label, show=_secret_text) for key in _SECRET_PARTS}
    with locked(ApiTool, tool_id):
        current = _state(access, api_tools.get_api_tool(access, tool_id))
        opened = {**current, **opened_state(request)}
        mine = typed | {key: opened[key] | {"shown": typed[key]} for key in _SECRET_PARTS}
        result = merged(request, mine, current, parts)
        spec = parse(ApiToolSpec, result | {key: result[key]["shown"] for key in _SECRET_PARTS})
        api_tools.replace_api_tool(access, tool_id, spec)


@room_page()
def tool_list(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return render(request, "commands/api_tools.html", {"tools": api_tools.list_api_tools(access)})


@room_page("GET", "POST")
def edit_tool(request: HttpRequest, access: RoomAccess, tool_id: UUID | None = None) -> HttpResponse:
    if request.method == "GET":
        tool = api_tools.get_api_tool(access, tool_id) if tool_id else None
        form = ApiToolForm(initial=_as_typed(tool) if tool else None)
        return render(
            request, "commands/api_tool.html", {"tool": tool, "form": form, "state": tool and _state(access, tool)}
        )
    form = ApiToolForm(request.POST)
    if tool_id:
        _save_edit(request, access, tool_id, form)
    else:
        api_tools.create_api_tool(access, parse(ApiToolSpec, cleaned(form)))
    return go_to(request, room_url("automation:api-tools", access), str(_("Saved.")))


@room_page("POST", writes_room=True)
def delete_tool(request: HttpRequest, access: RoomAccess, tool_id: UUID) -> HttpResponse:
    api_tools.delete_api_tool(access, tool_id)
    return go_to(request, room_url("automation:api-tools", access), str(_("The API tool was deleted.")))
