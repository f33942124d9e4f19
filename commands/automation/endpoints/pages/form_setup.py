"""Publishing a command as a form, and confirming one."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import room_page
from commands.automation.endpoints import limits
from commands.automation.endpoints.forms.fields import all_inputs, candidates, require_askable
from commands.automation.endpoints.pages.listing import back_to_list, save, saved_endpoint, setup_context
from commands.automation.endpoints.permissions import publishable


@room_page("GET", "POST", writes_room=True)
def set_up(request: HttpRequest, access: RoomAccess, command_id: UUID, form_id: UUID | None = None) -> HttpResponse:
    runnable = publishable(access, command_id)
    saved = saved_endpoint(request, access, command_id, form_id, "form")
    labels: dict[str, str] = {}
    inputs = []
    for path, each, value in all_inputs(runnable.compilation.inputs):
        within = labels.get(path.rpartition(".")[0])
        labels[path] = f"{within} › {each.shown_label}" if within else each.shown_label
        inputs.append((path, labels[path], each, value))
    # A link is left out by ticking none of its records.
    optional = [
        path
        for path, _label, each, value in inputs
        if not (each.must_be_given or value.kind.holds_link or value.kind.holds_user)
    ]
    if request.method == "POST":
        left_out = [path for path in optional if path not in request.POST.getlist("asks")]
        choices = {
            path: request.POST.getlist(f"choices.{path}") for path, *_rest, value in inputs if value.kind.holds_link
        }
        texts = {name: request.POST.get(name, "").replace("\r\n", "\n").strip() for name in ("description", "thanks")}
        save(request, access, command_id, saved, kind="form", choices=choices, left_out=left_out, **texts)
        return back_to_list(request, access, command_id, _("Saved. The form is open.") if saved else _("Published."))
    chosen = {path: [each.id for each in records] for path, records in saved.choices.items()} if saved else {}
    records = candidates(access, command_id, chosen)
    links = [
        {"path": path, "label": label, "records": records[path], "chosen": chosen.get(path, ()), "input": each}
        for path, label, each, value in inputs
        if value.kind.holds_link
    ]
    context = setup_context(access, runnable, saved) | {
        "links": links,
        "asked": [(path, label) for path, label, _each, value in inputs if not value.kind.holds_user],
        "optional": optional,
        "left_out": saved.left_out if saved else optional,
        "people": [label for _path, label, _each, value in inputs if value.kind.holds_user],
        "most_choices": limits.CHOICES_PER_INPUT,
    }
    try:
        require_askable(runnable.compilation.inputs, optional)
    except Refusal as refusal:
        context["obstacle"] = refusal.message
    return render(request, "endpoints/form_setup.html", context)
