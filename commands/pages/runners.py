"""Choosing who may run a command."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.commands import INVALID_COMMAND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.room_lock import locked_room
from chatrooms.core.web.merging import Part
from chatrooms.core.web.pages import FieldErrors, cleaned, go_to, room_page
from chatrooms.core.web.pages.editing import merged
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.expressions import parse
from chatrooms.expressions.syntax.nodes import Binary, Call, Literal, Node
from chatrooms.expressions.syntax.printer import text_literal
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from commands.authoring.catalog import get_editable_command
from commands.authoring.checking import compile_run_if
from commands.authoring.saving import set_run_if


class RunnersForm(forms.Form):
    run_if = forms.CharField(
        label=gettext_lazy("Only when this is true"),
        help_text=gettext_lazy("Leave it empty to let in everyone who can see the command."),
        required=False,
        widget=forms.Textarea({"rows": 2, "class": "mono", "spellcheck": "false"}),
    )


@room_page("GET", "POST", writes_room=True)
def runners(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    command = get_editable_command(access, command_id)
    if request.method == "GET":
        state = {"run_if": command.run_if or ""}
        context = {"command": command, "state": state} | _choice(access, state["run_if"])
        return render(request, "commands/runners.html", context)
    typed = cleaned(RunnersForm(request.POST))
    with locked_room(access.room_id):
        access = refreshed(access)
        current = {"run_if": get_editable_command(access, command_id).run_if or ""}
        run_if = merged(request, typed, current, {"run_if": Part(_("Who can run it"))})["run_if"]
        try:
            set_run_if(access, command_id, run_if or None)
        except Refusal as refusal:
            if refusal.kind != INVALID_COMMAND:
                raise
            raise FieldErrors({"run_if": " ".join(each["message"] for each in refusal.extra["errors"])}) from None
    return go_to(request, room_url("commands:command", access, command_id=command_id), _("Saved."))


@room_page()
def preview(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    """Ticking groups rewrites the condition, and typing the condition ticks its groups."""
    get_editable_command(access, command_id)
    from_groups = "from_groups" in request.GET
    ticked = " or ".join(f"in_group({text_literal(name)})" for name in request.GET.getlist("group"))
    context = _choice(access, ticked if from_groups else request.GET.get("run_if", "").strip())
    return render(request, "commands/runners_preview.html", context | {"from_groups": from_groups})


def _choice(access: RoomAccess, run_if: str) -> dict[str, Any]:
    snapshot = room_snapshot(access)
    problems = compile_run_if(snapshot, run_if).problems if run_if else ()
    ticked = _groups_in(parse(run_if)) if run_if and not problems else None
    return {
        "form": RunnersForm(initial={"run_if": run_if}),
        "groups": [(group.name, group.name in (ticked or ())) for group in snapshot.groups],
        "run_if": run_if,
        "problems": problems,
    }


def _groups_in(node: Node) -> list[object] | None:
    """None unless the condition is just a choice of groups."""
    match node:
        case Call("in_group", (Literal(name),)):
            return [name]
        case Binary("or", left, right):
            first, second = _groups_in(left), _groups_in(right)
            return first + second if first and second else None
    return None
