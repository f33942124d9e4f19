"""API tools, triggers and schedules."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.schemas import parse
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotTable
from commands.authoring.catalog import visible_commands
from commands.automation.models import ApiTool, Schedule, Trigger
from commands.automation.schedules import schedules
from commands.automation.schemas import ApiToolSpec, ScheduleSpec, TriggerSpec, Webhook
from commands.automation.triggers import triggers
from commands.automation.triggers.actions import load_action, request_of
from commands.automation.webhooks import api_tools
from commands.plans.parts.base import Part, Stage, Thing, digest_of, read_things, restore_row, row_of
from commands.plans.parts.mail import note_mail
from commands.plans.references import Directory, as_reference
from commands.plans.schemas import Change, Object
from commands.saved_requests import SavedRequest

_EVENTS = {operation: event for event, operation in triggers.OPERATIONS.items()}


class ApiTools(Part):
    kind, section = "api_tool", "api_tools"
    stage, removal_stage = Stage.STRUCTURE, Stage.LAST
    required = ("url",)
    defaults = {"description": "", "method": "POST", "headers": {}, "body": None, "open_to_workflows": False}
    verbatim = ("url", "headers", "body")
    most = 2 * api_tools.MAX_TOOLS

    def rows(self, access: RoomAccess) -> QuerySet[ApiTool]:
        return ApiTool.objects.filter(chatroom=access.room_id)

    def names(self, access: RoomAccess, table_id: str) -> dict[str, str]:
        access.require_manager()
        return super().names(access, table_id)

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        for tool in self.rows(access).filter(id__in=ids if access.is_manager else ()):
            request = SavedRequest.unseal(tool.sealed_request)
            settings = {key: getattr(tool, key) for key in ("name", "description", "open_to_workflows")}
            value, secrets = settings | vars(request.redacted()), digest_of(vars(request))
            yield Thing(str(tool.id), value, value, kept={"row": row_of(tool)}, secrets=secrets, hosts=[request.host])

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        spec = parse(ApiToolSpec, value)
        if thing_id:
            return api_tools.replace_api_tool(access, UUID(thing_id), spec).id
        return api_tools.create_api_tool(access, spec).id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        api_tools.delete_api_tool(access, UUID(thing.id))


class _Unattended(Part):
    """What starts by itself, and acts as whoever last changed what it does."""

    has_namesakes = True

    def put_back(self, access: RoomAccess, thing: Thing, now: Thing | None) -> None:
        """It goes back to its earlier owner. Only one that is enabled is checked, and has what it needs recorded."""
        if now:
            self.remove(access, now)
        restore_row(self.rows(access).model, thing.kept["row"])
        if not (restored := read_things(refreshed(access), self, [thing.id]).get(thing.id)):
            raise FORBIDDEN(_("You may not change what it runs, or the table that it watches."))
        for enabled in dict.fromkeys((True, restored.value["enabled"])):
            self.save(refreshed(access), thing.id, restored.value | {"enabled": enabled}, thing.table_id)

    def assess(self, access: RoomAccess, change: Change) -> None:
        if change.new and change.new["enabled"] and change.fields != ["name"]:
            change.risks.append("runs_unattended")
            change.facts.lasting.append("later_runs")


class Triggers(_Unattended):
    kind, section, in_table = "trigger", "triggers", True
    required = ("on", "actions")
    defaults = {"date": None, "when": None, "enabled": True}
    most = 2 * triggers.MAX_TRIGGERS

    def rows(self, access: RoomAccess) -> QuerySet[Trigger]:
        return Trigger.objects.filter(chatroom=access.room_id, table__deleted_at=None).order_by("created_at")

    def names(self, access: RoomAccess, table_id: str) -> dict[str, str]:
        _require_moderator(access, [room_snapshot(access).table(table_id)])
        return {
            str(id_): name for id_, name in self.rows(access).filter(table=UUID(table_id)).values_list("id", "name")
        }

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        snapshot = room_snapshot(access)
        for trigger in self.rows(access).filter(id__in=ids).select_related("creator"):
            if access.user_id in snapshot.get_table(trigger.table_id).moderator_ids:
                yield self._thing(access, trigger)

    def _thing(self, access: RoomAccess, trigger: Trigger) -> Thing:
        shown = triggers.get_trigger(access, trigger.table_id, trigger.id)
        stored = list(map(load_action, trigger.actions))
        webhooks = [action for action in stored if isinstance(action, Webhook)]
        tools = api_tools.api_tool_hosts(access.room_id, [each.api_tool_id for each in webhooks if each.api_tool_id])
        actions = [action.model_dump(exclude={"id"}, exclude_defaults=True) for action in shown.actions]
        by_ids = [
            written if isinstance(action, Webhook) else action.model_dump(exclude_defaults=True)
            for action, written in zip(stored, actions, strict=True)
        ]
        value = shown.model_dump(include={"name", "on", "date", "when", "enabled"}) | {"actions": actions}
        hosts = {*(tools.values() if access.is_manager else ()), *(request_of(each).host for each in webhooks)}
        return Thing(
            str(trigger.id),
            value,
            value | {"date": trigger.date, "when": trigger.when or None, "actions": by_ids},
            str(trigger.table_id),
            kept={"row": row_of(trigger)},
            secrets=digest_of([vars(request_of(each)) for each in webhooks]),
            hosts=sorted(hosts - {""}),
            runs_as=str(trigger.creator),
        )

    def tidied(self, written: Object) -> Object:
        if isinstance(event := written.get("on"), str):
            written = written | {"on": _EVENTS.get(event, event)}  # type: ignore[call-overload]
        if isinstance(date := written.get("date"), dict):
            written = {"on": "date"} | written | {"date": {"days_before": 0, "at": None} | date}
        elif written.get("on", "date") != "date":
            written = {"date": None} | written
        actions = written.get("actions")
        return written | {"actions": list(map(_tidied_action, actions))} if isinstance(actions, list) else written

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        spec = parse(TriggerSpec, value)
        if thing_id is None:
            return triggers.create_trigger(access, table_id, spec).id
        # A webhook that is sent with its id keeps its secrets.
        saved = triggers.get_trigger(access, table_id, UUID(thing_id)).actions
        given, before = ([each for each in actions if isinstance(each, Webhook)] for actions in (spec.actions, saved))
        for webhook, earlier in zip(given, before, strict=False):
            webhook.id = earlier.id
        return triggers.replace_trigger(access, table_id, UUID(thing_id), spec).id

    def assess(self, access: RoomAccess, change: Change) -> None:
        super().assess(access, change)
        note_mail(change, "actions")

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        triggers.delete_trigger(access, thing.table_id, UUID(thing.id))

    def label(self, table_name: str, value: Mapping[str, Any]) -> str:
        return f"{table_name}: {value['name']}"

    def written_path(self, written: Object, path: str, error: str) -> str:
        """pydantic puts the action's type in the path."""
        return re.sub(r"\]\.(invoke_command|webhook|notify|mail)\b", "]", path)

    def require_whole_view(self, access: RoomAccess) -> None:
        snapshot = room_snapshot(access)
        _require_moderator(
            access, list(map(snapshot.get_table, set(self.rows(access).values_list("table", flat=True))))
        )


class Schedules(_Unattended):
    """A schedule has no name of its own, and goes by its command's."""

    kind, section, name_key = "schedule", "schedules", "command"
    required = ("cron",)
    defaults = {"inputs": {}, "enabled": True}
    most = 2 * schedules.MAX_SCHEDULES

    def rows(self, access: RoomAccess) -> QuerySet[Schedule]:
        return Schedule.objects.filter(chatroom=access.room_id).order_by("created_at")

    def _visible(self, access: RoomAccess) -> QuerySet[Schedule]:
        """The schedules of someone else's private command are private too."""
        rows = self.rows(access).filter(command__in=visible_commands(access, or_editable=True))
        return rows if access.is_manager else rows.filter(creator=access.user_id)

    def names(self, access: RoomAccess, table_id: str) -> dict[str, str]:
        return {str(id_): name for id_, name in self._visible(access).values_list("id", "command__name")}

    def pair(self, access: RoomAccess, written: Sequence[Object], ids: Sequence[str]) -> list[str | None]:
        """First an identical one, then one at the same times, then the caller's or a manager's."""
        things = {thing.id: thing for thing in self.read(access, ids)}
        shared = {id_ for id_, thing in things.items() if _is_shared(access, thing.kept["row"]["creator_id"])}
        tests = (
            lambda given, id_: "cron" in given and not self.differences(things[id_].value, given),
            lambda given, id_: id_ in shared and given.get("cron") == things[id_].value["cron"],
            lambda given, id_: id_ in shared,
        )
        paired: list[str | None] = [None] * len(written)
        for fits in tests:
            for place, given in enumerate(written):
                free = (id_ for id_ in ids if id_ not in paired and fits(given, id_))
                paired[place] = paired[place] or next(free, None)
        return paired

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        for schedule in self._visible(access).filter(id__in=ids).select_related("creator"):
            shown = schedules.get_schedule(access, schedule.id)
            value = {"command": shown.command_name} | shown.model_dump(include={"cron", "inputs", "enabled"})
            state = value | {"command": schedule.command_id, "inputs": schedule.inputs}
            yield Thing(str(schedule.id), value, state, kept={"row": row_of(schedule)}, runs_as=str(schedule.creator))

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        command_id = Directory(access).with_ids(as_reference("command", value["command"]))
        spec = parse(ScheduleSpec, {key: value[key] for key in ("cron", *self.defaults)} | {"command_id": command_id})
        if thing_id:
            return schedules.replace_schedule(access, UUID(thing_id), spec).id
        return schedules.create_schedule(access, spec).id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        schedules.delete_schedule(access, UUID(thing.id))

    def written_path(self, written: Object, path: str, error: str) -> str:
        return path.replace("command_id", "command") or {"unknown_command": "command", "invalid_request": "cron"}.get(
            error, ""
        )

    def label(self, table_name: str, value: Mapping[str, Any]) -> str:
        return f"{value['command']} ({value['cron']})" if "cron" in value else str(value["command"])


def _tidied_action(action: Any) -> Any:
    """An action may name its command or API tool by name."""
    if not isinstance(action, dict):
        return action
    action = dict(action)
    for key, kind in (("command", "invoke_command"), ("api_tool", "webhook")):
        if key in action:
            action = {"type": kind, f"{key}_id": as_reference(key, action.pop(key))} | action
    return action


def _is_shared(access: RoomAccess, creator_id: UUID) -> bool:
    with suppress(Refusal):
        return creator_id == access.user_id or room_access(creator_id, access.room_id).is_manager
    return False


def _require_moderator(access: RoomAccess, tables: Collection[SnapshotTable]) -> None:
    if names := sorted(table.name for table in tables if access.user_id not in table.moderator_ids):
        message = _("Only a table's moderators can see or change its triggers. Add yourself as a moderator of: {names}")
        raise FORBIDDEN(message.format(names=", ".join(names)))
