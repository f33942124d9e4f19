"""A room's front page: a person's conversation with the assistant.

The page sends by HTTP, where every sending has an answer. Its socket only reports progress.
"""

import re
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST, NOT_FOUND
from chatrooms.core.errors.composer import TURN_IN_PROGRESS
from chatrooms.core.errors.llm import JOB_MODEL_NOT_CONFIGURED
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import done, go_to, room_page
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.permissions import readable_ids
from chatrooms.tables.schema.loading import room_snapshot
from commands.authoring.catalog import get_command
from composer import limits
from composer.consumers.docs import SOCKET_PATH
from composer.pages.blocks import Blocks
from composer.pages.conversations import recent_conversations
from composer.pages.labels import tool_labels
from composer.pages.model_setup import connected_model
from composer.pages.navigation import CHANGED, conversation_url
from composer.pages.suggestions import suggestions_for
from composer.schemas import TurnInput
from composer.threads.conversations import CLIENT_ID_PATTERN, latest_client_id
from composer.transcript import Transcript
from composer.turns.ending import cancel_turn
from composer.turns.starting import start_turn


@room_page(viewed="private", runs_queries=True)
def chat(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    """The conversation that `?chat=` names, or else the latest."""
    if not settings.COMPOSER_CHECKPOINTS:
        return go_to(request, room_url("commands:list", access))
    client_id = request.GET.get("chat") or latest_client_id(access)
    if not re.fullmatch(CLIENT_ID_PATTERN, client_id):
        raise NOT_FOUND(_("There is nothing at this address."))
    thread = Transcript(access, client_id)
    query = urlencode({"chatroom_id": access.room_id, "client_id": client_id, "mode": "assistant"})
    context = {
        "client_id": client_id,
        "address": conversation_url(access, client_id),
        "socket": f"/{SOCKET_PATH}?{query}",
        "opening": _opening(request, access),
        "longest_message": limits.MESSAGE_CHARACTERS,
        "progress": {"labels": tool_labels(), **thread.checkpoint.model_dump(include={"todos"})},
        "welcome": None if thread.entries else _welcome(access),
    }
    return render(request, "composer/chat.html", context | Blocks(thread).context())


def _opening(request: HttpRequest, access: RoomAccess) -> str:
    if "edit" in request.GET:
        return _("Change the command “%(name)s” so that ") % {"name": get_command(access, request.GET["edit"]).name}
    return request.GET.get("say", "")


def _welcome(access: RoomAccess) -> dict[str, Any]:
    has_model = bool(connected_model())
    groups = suggestions_for(access, has_model=has_model)
    is_empty = not readable_ids(access, room_snapshot(access))
    return {"has_model": has_model, "groups": groups, "is_empty": is_empty, "recent": recent_conversations(access)}


@room_page(viewed="private")
def transcript(request: HttpRequest, access: RoomAccess, client_id: str) -> HttpResponse:
    """Nothing if it is as `?seen=`. The answers and cards that the page says it `has` are not worked out again."""
    blocks = Blocks(Transcript(access, client_id))
    if request.GET.get("seen") == blocks.state:
        return HttpResponse(status=204)
    context = blocks.context(already_shown=set(request.GET.getlist("has")))
    return render(request, "composer/transcript.html", {"client_id": client_id, **context})


@room_page("POST", viewed="private")
def send(request: HttpRequest, access: RoomAccess, client_id: str) -> HttpResponse:
    message = request.POST.get("message", "").replace("\r\n", "\n").strip()
    if len(message) > limits.MESSAGE_CHARACTERS:
        raise INVALID_REQUEST(_("This message is too long to send. Shorten it, or attach it as a spreadsheet."))
    try:
        start_turn(access, client_id, parse(TurnInput, {"mode": "assistant", "message": message}))
    except Refusal as refusal:
        if refusal.kind is JOB_MODEL_NOT_CONFIGURED:
            words = _("No model is connected yet. The operator can connect one on the Setup page.")
            raise JOB_MODEL_NOT_CONFIGURED(words) from None
        if refusal.kind is TURN_IN_PROGRESS:
            raise TURN_IN_PROGRESS(_("It is still working on your last message.")) from None
        raise
    return done(event=CHANGED)


@room_page("POST", viewed="private")
def stop(request: HttpRequest, access: RoomAccess, client_id: str) -> HttpResponse:
    cancel_turn(access, client_id)
    return done(event=CHANGED)
