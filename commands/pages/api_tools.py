"""A room's saved requests to other systems."""

from typing import Any, get_args
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from chatrooms.core import json
from chatrooms.core.access import RoomAccess
from chatrooms.core.errors import Refusal
from chatrooms.core.pages.kit import cleaned, go_to, room_page
from chatrooms.core.pages.kit.sidebar import room_url
from chatrooms.core.shapes import parse
from commands.automation import api_tools
from commands.automation.shapes import ApiToolOut, ApiToolSpec, Method
from commands.templatetags.command_pages import as_json

CODE_BOX = {"class": "mono", "rows": 3, "spellcheck": "false"}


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


@room_page()
def tool_list(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return render(request, "commands/api_tools.html", {"tools": api_tools.list_api_tools(access)})


@room_page("GET", "POST")
def edit_tool(request: HttpRequest, access: RoomAccess, tool_id: UUID | None = None) -> HttpResponse:
    if request.method == "GET":
        tool = api_tools.get_api_tool(access, tool_id) if tool_id else None
        form = ApiToolForm(initial=_as_typed(tool) if tool else None)
        return render(request, "commands/api_tool.html", {"tool": tool, "form": form})
    spec = parse(ApiToolSpec, cleaned(ApiToolForm(request.POST)))
    if tool_id:
        api_tools.replace_api_tool(access, tool_id, spec)
    else:
        api_tools.create_api_tool(access, spec)
    return go_to(request, room_url("commands:api-tools", access), str(_("Saved.")))


@room_page("POST", writes_room=True)
def delete_tool(request: HttpRequest, access: RoomAccess, tool_id: UUID) -> HttpResponse:
    api_tools.delete_api_tool(access, tool_id)
    return go_to(request, room_url("commands:api-tools", access), str(_("The API tool was deleted.")))
