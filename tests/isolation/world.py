"""A room with one of everything, marked so that a leak shows, and a valid request for each route of the URL map."""

import re
import uuid
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import Resolver404, resolve, reverse

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.auth.credentials import Caller
from chatrooms.identity.models import Identity, Provider
from chatrooms.jobs.models import Delivery
from chatrooms.tables.charts.addresses import Asked
from chatrooms.tables.transfer.background.transfers import start_export
from chatrooms.tables.transfer.models import Transfer
from chatrooms.tables.transfer.schemas import ExportQuery
from commands.automation.oauth.models import Grant
from composer.llm.models import CatalogModel, Quota, Usage
from composer.models import Thread, Turn
from composer.threads.conversations import FIRST_CLIENT_ID
from composer.workflows.models import Wait
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ChatRequest
from tests.isolation.routes import PARAMETER, routes
from tests.support.cast import Cast
from tests.support.composer import Chat, to_card
from tests.support.definitions import given
from tests.support.forms import Page
from tests.support.in_process import room_of
from tests.support.loopback import Receiver
from tests.support.model import MODEL_NAME, pinned_model
from tests.support.oauth import App
from tests.support.program import wait_for
from tests.support.tables import column

SECRET = "ManagersOnly"
"""In whatever a plain member may not see."""
ROOMS = "MembersOnly"
"""In whatever only the room's members may see."""

WORKFLOW = f"name: {ROOMS}\nsteps:\n  - {{id: ask, type: human_approval, parameters: {{prompt: Go}}}}\n"
_TYPES = {
    **{name: {} for name in ("integer", "decimal", "boolean", "date", "datetime", "user", "attachment")},
    **{name: {"options": ["a", "b"]} for name in ("select", "multi_select")},
    "link": {"table": SECRET},
}


@contextmanager
def open_world():
    """It needs a worker. Its receiver and its model are the only addresses that the room holds."""
    with Receiver() as receiver, pinned_model() as model:
        model.respond = lambda request: "Done."
        world = World(receiver, model)
        try:
            yield world
        finally:
            world.cast.owner.delete(f"/private/chatrooms/{world.cast.room.id}")
            Delivery.objects.filter(room_id=world.cast.room.id).delete()


class World:
    """`ids` has an object for each path parameter, and `bodies` a valid body for each shape of request."""

    def __init__(self, receiver, model):
        self.cast, self.receiver, self.model = Cast(), receiver, model
        self.cast.room.name = ROOMS
        self.cast.room.save(update_fields=["name"])
        self.room = room_of(self.cast)
        self.ids, self.bodies = {"chatroom_id": self.cast.room.id}, {}
        self._add_table()
        self._add_transfer()
        self._add_command()
        self._add_dashboard()
        self._add_conversation()
        self._add_automation()
        self._add_endpoints()
        self._add_plan()
        self._add_workflow()
        self._add_people()
        self._add_thread()
        self._add_what_operators_see()

    def make(self, path, body):
        return self.room.api.post(path if path.startswith("/") else f"{self.cast.url}/{path}", body)

    def _add_table(self):
        cast = self.cast
        columns = [column(f"{SECRET} note"), *(column(name, name, **keys) for name, keys in _TYPES.items())]
        columns += [column("autonumber", "autonumber"), column("computed", "computed", expression="$row.integer * 2")]
        self.room.add_table({"name": SECRET, "member_access": "none", "columns": columns})
        table = self.room.api.get(self.room.table_url(SECRET))
        file = cast.owner.upload(f"{cast.url}/attachments", {"file": SimpleUploadedFile(SECRET, SECRET.encode())})
        (record,) = self.room.insert(SECRET, [{f"{SECRET} note": SECRET, "attachment": [file.json()["id"]]}])
        self.column_ids = [each["id"] for each in table["columns"]]
        self.bodies |= {
            "RecordValues": {"values": {}},
            **{name: {"query": {"from": table["id"]}} for name in ("QueryRequest", "DownloadRequest")},
            "BulkRecords": {"records": [{"values": {}}]},
            "BulkChanges": {"records": [{"id": record["id"], "values": {"integer": 5}}]},
            "BulkUpsert": {"key": "integer", "records": [{"values": {"integer": 5}}]},
            "BulkIds": {"ids": [record["id"]]},
            "ApprovalRuleSpec": {"approver_ids": [cast.member.id]},
            "TableSpec": {"name": "New", "columns": []},
            "TablePatch": {"member_access": "write"},
            "ModeratorSpec": {"user_id": cast.member.id},
            "ColumnSpec": column("New"),
            "ColumnPatch": {"name": "New"},
            "TagSpec": {"name": SECRET, "table_ids": [table["id"]]},
            "TagPatch": {"name": "New"},
        }
        self.ids |= {
            "table_id": table["id"],
            "column_id": self.column_ids[0],
            "record_id": record["id"],
            "file_id": file.json()["id"],
            "tag_id": self.make("tags", {**self.bodies["TagSpec"], "name": "Tag"})["id"],
        }

    def _add_transfer(self):
        transfer = start_export(self.cast.owner.access, self.ids["table_id"], ExportQuery())
        wait_for(Transfer.objects.filter(id=transfer.id, status="done").exists)
        self.ids["transfer_id"] = transfer.id

    def _add_command(self):
        step = {"kind": "insert", "table": self.ids["table_id"], "values": {self.column_ids[0]: f"'{SECRET}'"}}
        step["values"]["attachment"] = "$input.a_attachment"
        types = {**_TYPES, "text": {}, "link": {"table": self.ids["table_id"]}, "list": {"fields": [given("a")]}}
        inputs = [given(f"a_{name}", name, required=False, **keys) for name, keys in types.items()]
        request = {"name": "New", "definition": {"version": 2, "inputs": inputs, "steps": [step]}}
        command = self.make("commands", {**request, "name": SECRET, "visibility": "private", "agent_enabled": True})
        run_id = self.make(command["execute_path"], {"inputs": {}})["run_id"]
        self.room.api.put(f"{self.room.table_url(SECRET)}/approval", {"approver_ids": [self.cast.manager.id]})
        with_file = {"inputs": {"a_attachment": [self.ids["file_id"]]}}
        self.waiting_run_id = self.make(command["execute_path"], with_file)["run_id"]
        self.bodies |= {
            "Inputs": {"inputs": {}},
            "CommandCreateRequest": request,
            "Draft": {"command": request, "inputs": {}},
        }
        self.ids |= {
            "command_id": command["id"],
            "number": 1,
            "agent_tool_name": command["agent_tool_name"],
            "run_id": run_id,
        }

    def _add_dashboard(self):
        groups = [{"name": SECRET, "value": f"$row.{self.column_ids[0]}"}]
        query = {"from": self.ids["table_id"], "group_by": groups, "select": [{"name": "N", "value": "count($rows)"}]}
        view = self.make("views", {"name": SECRET, "query": query, "shared": True})
        tiles = [{"title": SECRET, "query": query}, {"view": view["id"]}, {"command": self.ids["command_id"]}]
        filters = [{"table": self.ids["table_id"], "column": self.column_ids[0]}]
        dashboard = self.make("dashboards", {"name": ROOMS, "shared": True, "tiles": tiles, "filters": filters})
        self.result = Asked(query).token
        self.bodies |= {
            "ViewSpec": {"name": "New", "query": query},
            "DashboardSpec": {"name": "New", "tiles": tiles, "filters": filters},
            **{shape: {"name": "New"} for shape in ("ViewPatch", "DashboardPatch")},
            "TileSpec": tiles[0],
            "TilePatch": {"title": "New", "position": 1},
        }
        board = {"query": {"from": self.ids["table_id"]}, "layout": {"kind": "board", "by": "select"}}
        board = self.make("views", {"name": f"{SECRET} board", "shared": True, **board})
        self.ids |= {"view_id": board["id"], "dashboard_id": dashboard["id"], "tile_id": dashboard["tiles"][0]["id"]}

    def _add_conversation(self):
        record = {"table_id": self.ids["table_id"], "record_id": self.ids["record_id"]}
        comment = {
            "text": f"{SECRET} @{self.cast.manager.username}",
            "record": record,
            "reply_to": self.make("messages", {"text": ROOMS})["id"],
            "file_ids": [self.ids["file_id"]],
            "answer": {"title": SECRET, "query": self.bodies["ViewSpec"]["query"]},
        }
        self.ids |= {"message_id": self.make("messages", comment)["id"], "attachment_id": self.ids["file_id"]}
        self.bodies |= {
            "MessageSpec": comment,
            "MessagePatch": {"text": SECRET},
            "MessagesSeen": {"ids": [self.ids["message_id"]]},
        }

    def _add_automation(self):
        tool = {"name": SECRET, "url": f"{self.receiver.url}/{SECRET}"}
        actions = [
            {"type": "notify", "recipients": [str(self.cast.owner.id)], "message": SECRET},
            {"type": "webhook", "url": tool["url"]},
            {"type": "invoke_command", "command_id": self.ids["command_id"], "inputs": {}},
        ]
        trigger = {"name": SECRET, "on": "deleted", "actions": actions}
        schedule = {"command_id": self.ids["command_id"], "cron": "0 0 29 2 *"}
        self.bodies |= {"ApiToolSpec": tool, "TriggerSpec": trigger, "ScheduleSpec": schedule}
        self.ids |= {
            "tool_id": self.make("api-tools", tool)["id"],
            "trigger_id": self.make(f"{self.room.table_url(SECRET)}/triggers", trigger)["id"],
            "schedule_id": self.make("schedules", schedule)["id"],
        }

    def _add_endpoints(self):
        url, inputs = (
            f"commands/{self.ids['command_id']}/endpoints",
            {"a_text": "$body.note", "a_integer": "coalesce($body.n, 0) + 1"},
        )
        inputs["a_list"] = {"each": "$body.rows", "item": {"a": "$item.a"}}
        body = {"note": SECRET, "n": 1, "rows": [{"a": "a"}]}
        spec = {"kind": "webhook", "name": SECRET, "inputs": inputs, "sample": body}
        webhook = self.make(url, spec)
        form = self.make(url, {"kind": "form", "name": "Open to all", "choices": {"a_link": []}})
        self.cast.anonymous.post(urlsplit(webhook["url"]).path, body | {"n": "not a number"})
        (call,) = self.room.api.get(f"{self.cast.url}/{url}/{webhook['id']}/calls")["items"]
        self.bodies |= {"EndpointSpec": spec, "Confirmation": {}, "AnyJson": body}
        self.ids |= {"endpoint_id": webhook["id"], "form_id": form["id"], "call_id": call["id"]}
        self.ids |= {f"{each['kind']}_token": each["url"].rpartition("/")[2] for each in (webhook, form)}

    def _add_plan(self):
        self.bodies |= {
            shape: {"plan": {"groups": [{"name": "Planned"}]}} for shape in ("PreviewRequest", "ApplyRequest")
        }
        plan = {"tables": [{"name": SECRET, "columns": [column(f"{SECRET} extra")]}]}
        self.ids["plan_id"] = self.make("plans", {"plan": plan})["id"]
        self.ids["template_key"] = "loans"

    def _add_workflow(self):
        self.chat = {"prompt": "go", "workflow": ROOMS, "chatroomId": str(self.cast.room.id)}
        workflow = self.make("workflows", {"yaml": WORKFLOW})
        actor = self.start_workflow()
        run = {"actorId": str(actor.id), "runId": str(actor.id)}
        self.bodies |= {
            "ResumeRequest": {**run, "stepId": "ask", "approved": True},
            "SignalRequest": {**run, "signalName": "go"},
            "StopRequest": run,
            "RunAgentInput": {
                "threadId": "thread",
                "runId": "run",
                "messages": [{"id": "1", "role": "user", "content": "go"}],
                "forwardedProps": self.chat,
            },
            "RetryRequest": run,
            "SaveRequest": {"yaml": WORKFLOW, "replace": True},
        }
        self.ids |= {
            "workflow_id": workflow["id"],
            "name": ROOMS,
            "actor_id": actor.id,
            "wait_id": wait_for(Wait.objects.filter(run=actor).first).id,
        }

    def start_workflow(self):
        return start_run(Caller(self.cast.owner.id), ChatRequest.model_validate({**self.chat, "prompt": SECRET}))

    def _add_people(self):
        notify([self.cast.owner.id], self.cast.room.id, "notify", SECRET)
        self.bodies |= {
            "UserCreate": {"username": uuid.uuid4().hex, "password": "a long password"},
            "UserChange": {"is_active": False},
            "Heir": {"heir_id": self.cast.member.id},
            **{shape: {"name": "New"} for shape in ("GroupSpec", "GroupPatch")},
            "NewMember": {"user_id": self.cast.colleague.id},
            **{shape: {"name": "New"} for shape in ("DepartmentCreate", "ChatroomRename")},
        }
        self._add_ways_in()
        self._add_grant()
        self.ids["group_id"] = self.make("groups", {"name": SECRET, "user_ids": [self.cast.owner.id]})["id"]
        self.ids |= {"user_id": self.cast.owner.id, "key_id": self.make("/private/api-keys", {"name": SECRET})["id"]}

    def _add_ways_in(self):
        """The provider is disabled, so that no sweep makes us call it."""
        cast, issuer = self.cast, self.receiver.url
        provider = Provider.objects.create(
            company=cast.company, short_name=uuid.uuid4().hex, issuer=issuer, client_id="client", enabled=False
        )
        self.identity = Identity.objects.create(provider=provider, user=cast.owner.user, issuer=issuer, subject="owner")
        self.bodies["InvitationCreate"] = {"role": "member", "department_id": cast.department.id}
        invitation = cast.manager.post("/private/invitations", {"email": f"{SECRET}@example.com"}).json()
        self.ids |= {
            "department_id": cast.department.id,
            "invitation_id": invitation["id"],
            "short_name": provider.short_name,
        }

    def _add_grant(self):
        self.oauth_tokens = App(self.cast.room, client_name=SECRET).connect(self.cast.owner)
        self.ids["grant_id"] = Grant.objects.get(chatroom=self.cast.room).id
        self.bodies["ClientMetadata"] = {"redirect_uris": [self.receiver.url]}

    def _add_thread(self):
        draft = {**self.bodies["CommandCreateRequest"], "name": f"{SECRET} draft"}
        card = to_card({**draft, "visibility": "private", "agent_enabled": False})
        waiting = Chat(self.cast.owner, self.model, FIRST_CLIENT_ID).say(SECRET, card)["pending_approval"]
        self.ids |= {"client_id": FIRST_CLIENT_ID, "approval_id": waiting["approval_id"], "item_id": "card-1"}

    def _add_what_operators_see(self):
        cast, mine = self.cast, {"chatroom": self.cast.room}
        delivery = Delivery.objects.create(room_id=cast.room.id, handler="schedule", status="failed", payload={})
        quota = Quota.objects.create(
            scope="user", scope_id=cast.owner.id, category="workflow_chat", monthly_tokens=10**9
        )
        model = CatalogModel.objects.get(name=MODEL_NAME)
        self.ids |= {"job": "workflow_chat", "model_id": model.id, "delivery_id": delivery.id}
        self.admin_ids = {
            "company": cast.company.id,
            "department": cast.department.id,
            "user": cast.colleague.id,
            "chatroom": cast.room.id,
            "provider": self.identity.provider_id,
            "identity/identity": self.identity.id,
            "apikey": self.ids["key_id"],
            "delivery": delivery.id,
            "catalogmodel": model.id,
            "jobpin": self.ids["job"],
            "quota": quota.id,
            "usage": Usage.objects.filter(scope_id=cast.owner.id).get().id,
            "thread": Thread.objects.get(**mine).id,
            "turn": Turn.objects.get(**mine).id,
        }

    def path(self, route, **instead):
        """Fails for a parameter that is new, so that whoever adds one adds its object here."""
        if route.is_admin:
            return self._admin_path(route, **instead)
        ids = dict(self.ids)
        if "/workflows/runs/" in route.pattern:
            ids["run_id"] = ids["actor_id"]
        elif route.pattern.endswith(
            ("/approve", "/reject", "/withdraw", "/card", "run_id>/files/<uuid:attachment_id>")
        ):
            ids["run_id"] = self.waiting_run_id
        ids |= instead
        query = f"?client_id={FIRST_CLIENT_ID}" if "/commands/composer/" in route.pattern else ""
        if route.pattern.startswith(("/api/workflow", "/api/capabilities")) and route.method == "GET":
            query = f"?chatroomId={ids['chatroom_id']}"
        if re.search(r"/result(/|$)|/views/new$|/dashboards/pin$|/messages/share$", route.pattern):
            query = f"?result={self.result}"
        return PARAMETER.sub(lambda found: str(ids[found[1]]), route.pattern) + query

    def _admin_path(self, route, **instead):
        """The queue's pages name jobs and workers, which come and go, so they get a 0."""
        object_id = next((value for name, value in self.admin_ids.items() if f"/{name}/" in route.pattern), 0)
        ids = {"object_id": object_id, "id": object_id, "app_label": "core", **instead}
        names = route.entry.pattern.regex.groupindex
        return reverse(f"admin:{route.entry.name}", kwargs={name: ids.get(name, 0) for name in names})

    def body(self, route):
        if route.pattern == "/api/chat":
            return self.chat
        return self.bodies.get(getattr(route.operation.documented_body or route.operation.body, "__name__", ""))

    def forms(self, browser, pages):
        """Each different form of these pages and of those that they link to, with the address that shows it."""
        addresses = [self.path(route) for route in pages if route.method == "GET"]
        column_forms = [route for route in pages if route.short.endswith("/{column_id}")]
        addresses += [self.path(route, column_id=each) for route in column_forms for each in self.column_ids]
        known, read = {route.entry.callback for route in pages}, {}

        def read_new(addresses):
            for address in addresses:
                view, kind = _kind_of(address)
                if view in known and kind not in read:
                    response = browser.get(address)
                    read[kind] = address, Page("" if response.streaming else response.text, urlsplit(address).path)

        read_new(addresses)
        read_new([link for _, page in read.values() for link in page.links])
        found = {}
        for address, page in read.values():
            for form in page.forms:
                found.setdefault((form.method, _kind_of(form.address), *form.fields), (address, form))
        return list(found.values())

    def as_its_owner_sees_it(self):
        readable = (route for route in routes() if route.operation and route.method == "GET")
        never_the_same = ("/events", "/export", "/changes", "/storage")
        objects = [each for each in readable if each.parameters and not each.pattern.endswith(never_the_same)]
        lists = {route.short: self.cast.owner.get(self.path(route)).getvalue() for route in objects}
        own = ("/private/api-keys", "/private/users", "/private/departments", "/private/notifications")
        return lists | {path: self.cast.owner.get(path).content for path in own}


def _kind_of(address):
    """The view, and what tells two of its addresses apart other than the object that they show."""
    parts = urlsplit(address)
    try:
        match = resolve(parts.path)
    except Resolver404:
        return None, None
    return match.func, (match.route, match.kwargs.get("column_id"), *sorted(parse_qs(parts.query)))
