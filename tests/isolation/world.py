"""A room with one of everything, marked so that a leak shows, and a valid request for each route of the URL map."""

import re
import uuid
from dataclasses import dataclass

from django.core.files.uploadedfile import SimpleUploadedFile

from chatrooms.core.credentials import Caller
from chatrooms.core.notifications import notify
from chatrooms.core.rest import PublicView
from composer.workflows.models import Wait
from composer.workflows.shapes import ChatRequest
from composer.workflows.starting import start_run
from config.serving.routes import every_route
from tests.support.cast import Cast
from tests.support.in_process import room_of
from tests.support.program import wait_for

SECRET = "ManagersOnly"
"""In whatever a plain member may not see."""
ROOMS = "MembersOnly"
"""In whatever only the room's members may see."""

WORKFLOW = f"name: {ROOMS}\nsteps:\n  - {{id: ask, type: human_approval, parameters: {{prompt: Go}}}}\n"
_PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")


@dataclass(frozen=True)
class Route:
    method: str
    pattern: str
    view: type | None

    @property
    def short(self):
        pattern = _PARAMETER.sub(r"{\1}", self.pattern)
        return f"{self.method} {pattern.replace('/private/module/custom_tables/chatroom/{chatroom_id}', 'ROOM')}"

    @property
    def parameters(self):
        return set(_PARAMETER.findall(self.pattern))


def routes():
    """A page does not say which methods it takes, so it is tried with both."""
    for pattern, entry in every_route():
        view = getattr(entry.callback, "view_class", None)
        view = view if view and issubclass(view, PublicView) else None
        if not pattern.startswith("/admin/"):
            methods = [name for name in view.http_method_names if hasattr(view, name)] if view else ["get", "post"]
            yield from (Route(method.upper(), pattern, view) for method in methods)


class World:
    def __init__(self):
        self.cast = cast = Cast()
        cast.room.name = ROOMS
        cast.room.save(update_fields=["name"])
        room = room_of(cast)
        post = room.api.post
        columns = [{"name": f"{SECRET} note", "type": "text"}, {"name": "File", "type": "attachment"}]
        room.add_table({"name": SECRET, "member_access": "none", "columns": columns})
        table = room.api.get(room.table_url(SECRET))
        file = cast.owner.upload(
            f"{cast.url}/attachments", {"file": SimpleUploadedFile(SECRET, SECRET.encode())}
        ).json()
        (record,) = room.insert(SECRET, [{f"{SECRET} note": SECRET, "File": [file["id"]]}])
        step = {"kind": "insert", "table": table["id"], "values": {table["columns"][0]["id"]: f"'{SECRET}'"}}
        definition = {"version": 2, "inputs": [], "steps": [step]}
        command = room.add_command(
            {"name": SECRET, "visibility": "private", "agent_enabled": True, "definition": definition}
        )
        self.run_id = post(command["execute_path"], {"inputs": {}})["run_id"]
        room.api.put(f"{room.table_url(SECRET)}/approval", {"approver_ids": [cast.manager.id]})
        self.waiting_run_id = post(command["execute_path"], {"inputs": {}})["run_id"]
        chat = ChatRequest.model_validate({"prompt": SECRET, "workflow": ROOMS, "chatroomId": cast.room.id})
        workflow = post(f"{cast.url}/workflows", {"yaml": WORKFLOW})
        actor = start_run(Caller(cast.owner.id), chat)
        notify([cast.owner.id], cast.room.id, "notify", SECRET)
        run = {"actorId": str(actor.id), "runId": str(actor.id)}
        request = {"name": "New", "definition": definition}
        notice = {"type": "notify", "recipients": [str(cast.owner.id)], "message": SECRET}
        self.bodies = {
            "Inputs": {"inputs": {}},
            "CommandCreateRequest": request,
            "Draft": {"command": request, "inputs": {}},
            "RecordValues": {"values": {}},
            "BulkRecords": {"records": [{"values": {}}]},
            "ApprovalRuleSpec": {"approver_ids": [cast.member.id]},
            "TableSpec": {"name": "New", "columns": []},
            "TablePatch": {"member_access": "write"},
            "ModeratorSpec": {"user_id": cast.member.id},
            "ColumnSpec": {"name": "New", "type": "text"},
            "ColumnPatch": {"name": "New"},
            "TagSpec": {"name": SECRET, "table_ids": [table["id"]]},
            "TagPatch": {"name": "New"},
            "ApiToolSpec": {"name": SECRET, "url": f"http://127.0.0.1:9/{SECRET}"},
            "TriggerSpec": {"name": SECRET, "on": "deleted", "actions": [notice]},
            "ScheduleSpec": {"command_id": command["id"], "cron": "0 0 29 2 *"},
            "ResumeRequest": {**run, "stepId": "ask", "approved": True},
            "SignalRequest": {**run, "signalName": "go"},
            "StopRequest": run,
            "RunReference": run,
            "SaveRequest": {"yaml": WORKFLOW, "replace": True},
            "UserCreate": {"username": uuid.uuid4().hex, "password": "a long password"},
            "UserChange": {"is_active": False},
            "NewMember": {"user_id": cast.colleague.id},
            **{shape: {"name": "New"} for shape in ("DepartmentCreate", "ChatroomRename")},
        }
        self.chat = {"prompt": "go", "workflow": ROOMS, "chatroomId": str(cast.room.id)}
        self.ids = {
            "chatroom_id": cast.room.id,
            "table_id": table["id"],
            "column_id": table["columns"][0]["id"],
            "record_id": record["id"],
            "file_id": file["id"],
            "command_id": command["id"],
            "number": 1,
            "agent_tool_name": command["agent_tool_name"],
            "run_id": self.run_id,
            "tag_id": post(f"{cast.url}/tags", {**self.bodies["TagSpec"], "name": "Tag"})["id"],
            "tool_id": post(f"{cast.url}/api-tools", self.bodies["ApiToolSpec"])["id"],
            "trigger_id": post(f"{room.table_url(SECRET)}/triggers", self.bodies["TriggerSpec"])["id"],
            "schedule_id": post(f"{cast.url}/schedules", self.bodies["ScheduleSpec"])["id"],
            "workflow_id": workflow["id"],
            "name": ROOMS,
            "actor_id": actor.id,
            "wait_id": wait_for(Wait.objects.filter(run=actor).first).id,
            "user_id": cast.owner.id,
            "key_id": post("/private/api-keys", {"name": SECRET})["id"],
            "job": "workflow_chat",
            "model_id": uuid.uuid4(),
            "delivery_id": uuid.uuid4(),
        }

    def path(self, route, **instead):
        """Fails for a parameter that is new, so that whoever adds one adds its object here."""
        ids = {**self.ids, **instead}
        if "/workflows/runs/" in route.pattern:
            ids["run_id"] = ids["actor_id"]
        elif route.pattern.endswith(("/approve", "/reject", "/withdraw", "/card")):
            ids["run_id"] = self.waiting_run_id
        query = "?client_id=tab" if "/composer/" in route.pattern else ""
        if route.pattern.startswith(("/api/workflow", "/api/capabilities")) and route.method == "GET":
            query = f"?chatroomId={ids['chatroom_id']}"
        return _PARAMETER.sub(lambda found: str(ids[found[1]]), route.pattern) + query

    def body(self, route):
        described = getattr(route.view, route.method.lower()).operation
        if route.pattern == "/api/chat":
            return self.chat
        return self.bodies.get(getattr(described.documented_body or described.body, "__name__", ""))

    def as_its_owner_sees_it(self):
        readable = (route for route in routes() if route.view and route.method == "GET")
        objects = [each for each in readable if each.parameters and not each.pattern.endswith(("/events", "/export"))]
        lists = {route.short: self.cast.owner.get(self.path(route)).getvalue() for route in objects}
        return lists | {path: self.cast.owner.get(path).content for path in ("/private/api-keys", "/private/users")}
