"""A room's saved HTTP requests, which its managers keep."""

from collections.abc import Iterable
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.errors.automation import TOO_MANY
from chatrooms.core.errors.common import NAME_CONFLICT, NOT_FOUND
from chatrooms.core.errors.tables import IN_USE
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import Wording
from chatrooms.tables.changes.transaction import schema_change
from commands.authoring.callbacks import commands_using_api_tool
from commands.automation.dependents import as_dependents
from commands.automation.models import ApiTool, Trigger
from commands.automation.schemas import ApiToolOut, ApiToolOutline, ApiToolSpec
from commands.saved_requests import SavedRequest, accept_request

_DELETED = Wording(gettext_noop("The API tool has been deleted."))

MAX_TOOLS = 200


def api_tools_of(access: RoomAccess) -> QuerySet[ApiTool]:
    access.require_manager()
    return ApiTool.objects.filter(chatroom=access.room_id).order_by("name")


def _tool(access: RoomAccess, tool_id: UUID) -> ApiTool:
    tool = api_tools_of(access).filter(id=tool_id).first()
    if tool is None:
        raise NOT_FOUND(_("API tool not found."))
    return tool


def _shown(tool: ApiTool) -> ApiToolOut:
    request = SavedRequest.unseal(tool.sealed_request)
    return ApiToolOut(
        id=tool.id,
        name=tool.name,
        description=tool.description,
        open_to_workflows=tool.open_to_workflows,
        host=request.host,
        **vars(request.redacted()),
    )


def list_api_tools(access: RoomAccess) -> list[ApiToolOut]:
    return [_shown(tool) for tool in api_tools_of(access)]


def get_api_tool(access: RoomAccess, tool_id: UUID) -> ApiToolOut:
    return _shown(_tool(access, tool_id))


def create_api_tool(access: RoomAccess, spec: ApiToolSpec) -> ApiToolOut:
    if api_tools_of(access).count() >= MAX_TOOLS:
        raise TOO_MANY(_("A room can have at most {most} API tools.").format(most=MAX_TOOLS))
    return _save(access, ApiTool(chatroom_id=access.room_id), spec, None)


def replace_api_tool(access: RoomAccess, tool_id: UUID, spec: ApiToolSpec) -> ApiToolOut:
    tool = _tool(access, tool_id)
    return _save(access, tool, spec, SavedRequest.unseal(tool.sealed_request))


def _save(access: RoomAccess, tool: ApiTool, spec: ApiToolSpec, live: SavedRequest | None) -> ApiToolOut:
    access.require_writable()
    given = SavedRequest(spec.url, spec.method, spec.headers, spec.body)
    tool.sealed_request = accept_request(spec.name, given, live).seal()
    tool.name, tool.description, tool.open_to_workflows = spec.name, spec.description, spec.open_to_workflows
    try:
        with transaction.atomic():
            tool.save()
    except IntegrityError:
        raise NAME_CONFLICT(_("This room already has an API tool named {name}.").format(name=spec.name)) from None
    return _shown(tool)


def delete_api_tool(access: RoomAccess, tool_id: UUID) -> None:
    tool = _tool(access, tool_id)
    # Commands and triggers are saved under the same lock, so none can come to name it meanwhile.
    with schema_change(access):
        triggers = Trigger.objects.filter(chatroom=access.room_id, actions__contains=[{"api_tool_id": str(tool.id)}])
        dependents = [*commands_using_api_tool(access.room_id, tool.id), *as_dependents("trigger", triggers)]
        if dependents:
            names = ", ".join(f"the {each['kind']} {each['name']}" for each in dependents)
            raise IN_USE(
                _("The API tool {tool} is used by {names}.").format(tool=tool.name, names=names), dependents=dependents
            )
        tool.delete()


def outline_api_tools(access: RoomAccess) -> list[ApiToolOutline]:
    return [_outline(tool, SavedRequest.unseal(tool.sealed_request)) for tool in api_tools_of(access)]


def _outline(tool: ApiTool, request: SavedRequest) -> ApiToolOutline:
    return ApiToolOutline(
        id=tool.id,
        name=tool.name,
        method=request.method,
        host=request.host,
        header_names=sorted(request.headers),
        body_keys=sorted(request.body) if isinstance(request.body, dict) else [],
        # A callback's body is laid over the tool's, which takes an object.
        wireable=isinstance(request.body, dict | None),
    )


def api_tool_ids(room_id: UUID) -> set[str]:
    return {str(tool_id) for tool_id in ApiTool.objects.filter(chatroom=room_id).values_list("id", flat=True)}


def api_tool_hosts(room_id: UUID, tool_ids: Iterable[UUID | str]) -> dict[str, str]:
    tools = ApiTool.objects.filter(chatroom=room_id, id__in=api_tool_ids(room_id).intersection(map(str, tool_ids)))
    return {str(tool.id): SavedRequest.unseal(tool.sealed_request).host for tool in tools}


def request_of_tool(room_id: UUID, tool_id: UUID | str) -> SavedRequest:
    """The tool's request, for sending. Rights were checked when the callback or trigger that names it was saved."""
    tool = ApiTool.objects.filter(chatroom=room_id, id=tool_id).first()
    if tool is None:
        raise NOT_FOUND(_DELETED())
    return SavedRequest.unseal(tool.sealed_request)
