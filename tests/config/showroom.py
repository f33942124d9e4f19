"""A room with a real id for every path parameter, and a request that works for every operation."""

import uuid
from datetime import timedelta
from urllib.parse import urlsplit

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from chatrooms.core.auth.credentials import issue_tokens
from chatrooms.core.web.rest import ROOM
from chatrooms.identity.models import Provider
from chatrooms.jobs.models import Delivery
from tests.commands.automation.shop import invoke, notify, ok
from tests.commands.plans.planning import SHOP, on
from tests.commands.plans.room_files.rooms import WORKFLOW, export, furnish, named
from tests.support.assistant import waiting_card
from tests.support.oauth import App
from tests.support.summaries import grouped
from tests.support.tables import Sheet, column
from tests.support.workflows import Chat, step

_ROOM = "/" + ROOM.replace("<uuid:chatroom_id>", "{chatroom_id}")
_TYPES = ("text", "integer", "decimal", "boolean", "date", "datetime", "user", "attachment", "autonumber")


def short_label(operation):
    return operation.label.replace(_ROOM, "ROOM").replace("ROOM/tables/{table_id}", "TABLE")


class Showroom:
    def __init__(self, cast, server, receiver, model):
        self.cast, self.server, self.hook_url, self.model_url = cast, server, receiver.url, model.base_url
        self.manager, self.url = cast.owner, cast.url
        self.manager.user.role = "company_manager"
        self.manager.user.save()
        self.shop = furnish(cast, receiver.url)
        choices = [column(kind, kind, options=["a", "b"]) for kind in ("select", "multi_select")]
        links = [column("link", "link", table="All"), column("computed", "computed", expression="$row.integer * 2")]
        self.sheet = Sheet(cast, "All", [*(column(kind, kind) for kind in _TYPES), *choices, *links])
        self.command = named(self.get("commands"), "Write log")
        self.ids = self._real_ids()
        self.requests = self._table_requests() | self._command_requests() | self._people_requests()
        self.requests |= self._run_requests() | self._workflow_requests() | self._operator_requests()
        self.requests |= self._dashboard_requests() | self._message_requests() | self._endpoint_requests()

    def get(self, path):
        return ok(self.manager.get(f"{self.url}/{path}"))["items"]

    def make(self, path, body):
        return ok(self.manager.post(path if path.startswith("/") else f"{self.url}/{path}", body))["id"]

    def _real_ids(self):
        file = ok(self.manager.upload(f"{self.url}/attachments", {"file": SimpleUploadedFile("a.png", b"png")}))
        self.values = {"text": "Tea", "decimal": "1.5", "date": "2026-03-01", "attachment": [file["id"]]}
        self.trigger = {"name": "Tell", "on": "deleted", "actions": [notify(recipients=["$row.user"])]}
        return {
            "chatroom_id": str(self.cast.room.id),
            "company_id": str(self.cast.company.id),
            "department_id": str(self.cast.department.id),
            "user_id": str(self.cast.person("spare", joined=True).id),
            "table_id": self.sheet.id,
            "column_id": self.sheet.describe("text")["id"],
            "record_id": self.sheet.add(self.values)[0],
            "file_id": file["id"],
            "tag_id": self.get("tags")[0]["id"],
            "group_id": ok(self.cast.owner.post(f"{self.cast.url}/groups", {"name": "Accounts"}), 201)["id"],
            "tool_id": self.get("api-tools")[0]["id"],
            "schedule_id": self.get("schedules")[0]["id"],
            "workflow_id": self.get("workflows")[0]["id"],
            "trigger_id": self.make(f"{self.sheet.url}/triggers", self.trigger),
            "key_id": self.make("/private/api-keys", {"name": "Spare"}),
            "command_id": self.command["id"],
            "agent_tool_name": self.command["agent_tool_name"],
            "run_id": self.get("runs")[0]["id"],
            "plan_id": self.get("plans")[0]["id"],
            "template_key": "loans",
            "name": "direct",
            "job": "workflow_chat",
        }

    def _table_requests(self):
        spare, gone = Sheet(self.cast, "Spare", [column("A"), column("B")]), Sheet(self.cast, "Gone", [])
        gone_column, file = spare.describe("B")["id"], {"file": "text,integer\n茶,1\n".encode()}
        for url in (gone.url, f"{spare.url}/columns/{gone_column}"):
            ok(self.manager.delete(url))
        in_spare = {"table_id": spare.id}
        return {
            "POST ROOM/tables": {"body": {"name": "New", "columns": [column("A"), column("B", "decimal")]}},
            **{f"POST ROOM/{each}": {"body": {"query": {"from": self.sheet.id}}} for each in ("query", "query/export")},
            "PATCH TABLE": {"body": {"description": "Every type"}},
            "DELETE TABLE": {"path": {"table_id": gone.id}},
            "POST TABLE/restore": {"path": {"table_id": gone.id}},
            "POST TABLE/columns": {"body": column("More")},
            "PATCH TABLE/columns/{column_id}": {"body": {"default": "Tea"}},
            "DELETE TABLE/columns/{column_id}": {"path": {**in_spare, "column_id": gone_column}},
            "POST TABLE/columns/{column_id}/restore": {"path": {**in_spare, "column_id": gone_column}},
            "POST TABLE/moderators": {"body": {"user_id": self.ids["user_id"]}},
            "POST TABLE/records": {"body": {"values": self.values}},
            "POST TABLE/records/bulk": {"body": {"records": [{"values": self.values}]}},
            "PATCH TABLE/records/bulk": {
                "body": {"records": [{"id": self.ids["record_id"], "values": {"integer": 3}}]}
            },
            "POST TABLE/records/bulk/upsert": {"body": {"key": "integer", "records": [{"values": {"integer": 404}}]}},
            "POST TABLE/records/bulk/delete": {"path": in_spare, "body": {"ids": spare.add({})}},
            "PATCH TABLE/records/{record_id}": {"body": {"values": {"integer": 2}}},
            "DELETE TABLE/records/{record_id}": {"path": {**in_spare, "record_id": spare.add({})[0]}},
            "GET TABLE/approval": {"path": {"table_id": self.shop.items["id"]}},
            "PUT TABLE/approval": {"body": {"approvers": "$row.user", "on": ["delete"]}},
            "POST TABLE/triggers": {"body": {**self.trigger, "actions": [{"type": "webhook", "url": self.hook_url}]}},
            "PUT TABLE/triggers/{trigger_id}": {
                "body": {**self.trigger, "actions": [invoke(self.command, note="'a'")]}
            },
            "POST ROOM/tags": {"body": {"name": "Spare", "table_ids": [spare.id]}},
            "POST ROOM/groups": {"body": {"name": "Sales", "user_ids": [self.ids["user_id"]]}},
            "PUT TABLE/access": {"body": {"read": "$row.id > 0", "message": "Ask a manager."}},
            "PATCH ROOM/tags/{tag_id}": {"body": {"name": "Store"}},
            "POST ROOM/attachments": {"body": file},
            "POST ROOM/tables/import": {"body": {**file, "name": "Imported"}},
            "POST ROOM/tables/import-many": {"body": file},
            "POST TABLE/import": {"body": file},
            "POST ROOM/plans/preview": {"body": {"plan": on("Previewed")}},
            "POST ROOM/plans": {"body": {"plan": SHOP}},
            "POST ROOM/plans/{plan_id}/undo": {"path": {"plan_id": self.make("plans", {"plan": on("Planned")})}},
            "POST ROOM/import": {"body": {"file": export(self.cast), "preview": "true"}},
        }

    def _command_requests(self):
        inputs, tool = {"inputs": {"note": "a", "amount": 1.5}}, {"name": "Spare", "url": self.hook_url}
        steps = [{"kind": "insert", "table": "Log", "values": {"Note": "$input.note", "Amount": "$input.amount"}}]
        definition = {"version": 2, "inputs": self.command["definition"]["inputs"], "steps": steps}
        draft = {"name": "Draft", "definition": definition}
        spare = {"command_id": self.make("commands", {**draft, "name": "Spare"})}
        schedule = {"command_id": self.command["id"], "cron": "0 0 1 1 *", "inputs": {"note": "'a'"}}
        thread = {"client_id": "showroom"}
        ok(self.manager.post(f"{self.url}/commands/composer/chat", {**thread, "message": "Hello"}), 202)
        return {
            "POST ROOM/commands": {"body": draft},
            "POST ROOM/commands/validate": {"body": draft},
            "POST ROOM/commands/dry-run": {"body": {"command": draft, **inputs}},
            "PUT ROOM/commands/{command_id}": {"path": spare, "body": {**draft, "name": "Spare"}},
            "DELETE ROOM/commands/{command_id}": {
                "path": {"command_id": self.make("commands", {**draft, "name": "X"})}
            },
            "POST ROOM/commands/{command_id}/execute": {"body": inputs},
            "POST ROOM/commands/{command_id}/dry-run": {"body": inputs},
            "POST /private/agent_tools/{chatroom_id}/{agent_tool_name}": {"body": inputs},
            "POST /mcp/chatroom/{chatroom_id}": {"body": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}},
            "POST ROOM/api-tools": {"body": {**tool, "name": "New"}},
            "PUT ROOM/api-tools/{tool_id}": {"body": {**tool, "name": "ERP"}},
            "DELETE ROOM/api-tools/{tool_id}": {"path": {"tool_id": self.make("api-tools", tool)}},
            "POST ROOM/schedules": {"body": schedule},
            "PUT ROOM/schedules/{schedule_id}": {"body": schedule},
            "POST ROOM/commands/composer/chat": {"body": {"client_id": "another", "message": "Hello"}},
            "POST ROOM/commands/composer/cancel": {"query": thread, "body": thread},
            "POST ROOM/commands/composer/pick": {"body": {**thread, "column_id": "c", "text": "a", "value": "b"}},
            "POST ROOM/commands/composer/card": {"body": {**waiting_card(self.manager, self.command["id"]), **inputs}},
            "GET ROOM/commands/composer/turn": {"query": thread},
            "GET ROOM/commands/composer/history": {"query": thread},
            "DELETE ROOM/commands/composer/thread": {"query": {"client_id": "unused"}},
        }

    def _dashboard_requests(self):
        query = grouped("All", {"Day": "$row.date"}, {"Sum": "sum($rows.decimal)"})
        view, tiles = {"name": "Daily", "query": query}, [{"query": query}, {"command": self.command["id"]}]
        body = {"name": "Board", "tiles": tiles, "filters": [{"table": "All", "column": "select"}]}
        board = ok(self.manager.post(f"{self.url}/dashboards", body))
        kept, spare = (tile["id"] for tile in board["tiles"])
        self.ids |= {"view_id": self.make("views", view), "dashboard_id": board["id"], "tile_id": kept}
        at = "ROOM/dashboards/{dashboard_id}"
        return {
            "POST ROOM/views": {"body": view | {"name": "New"}},
            "PATCH ROOM/views/{view_id}": {"body": {"chart": "line"}},
            "DELETE ROOM/views/{view_id}": {"path": {"view_id": self.make("views", view | {"name": "Spare"})}},
            "POST ROOM/dashboards": {"body": body | {"name": "New"}},
            f"PATCH {at}": {"body": {"shared": True}},
            f"DELETE {at}": {"path": {"dashboard_id": self.make("dashboards", {"name": "Spare"})}},
            f"POST {at}/tiles": {"body": {"view": "Daily"}},
            f"PATCH {at}/tiles/{{tile_id}}": {"body": {"width": "full"}},
            f"DELETE {at}/tiles/{{tile_id}}": {"path": {"tile_id": spare}},
        }

    def _message_requests(self):
        record = {"table_id": self.sheet.id, "record_id": self.ids["record_id"]}
        message = {"text": f"Look, @{self.cast.member.username}", "record": record, "file_ids": [self.ids["file_id"]]}
        self.ids |= {"message_id": self.make("messages", message), "attachment_id": self.ids["file_id"]}
        return {
            "POST ROOM/messages": {"body": {"text": "Here", "answer": {"query": {"from": "All"}}}},
            "POST ROOM/messages/read": {"body": {"ids": [self.ids["message_id"]]}},
            "PATCH ROOM/messages/{message_id}": {"body": {"text": "Look again"}},
            "DELETE ROOM/messages/{message_id}": {"path": {"message_id": self.make("messages", {"text": "Spare"})}},
        }

    def _endpoint_requests(self):
        url, at = f"commands/{self.command['id']}/endpoints", "ROOM/commands/{command_id}/endpoints"
        spec = {"kind": "webhook", "inputs": {"note": "upper($body.note)"}, "sample": {"note": "a"}}
        # Generated requests change the first, and would leave it with nothing to call.
        changed, called = (ok(self.manager.post(f"{self.url}/{url}", spec)) for _ in range(2))
        ok(self.cast.anonymous.post(urlsplit(called["url"]).path, spec["sample"]))
        (call,) = self.get(f"{url}/{called['id']}/calls")
        self.ids |= {"endpoint_id": called["id"], "call_id": call["id"]}
        self.ids["webhook_token"] = called["url"].rpartition("/")[2]
        return {
            f"POST {at}": {"body": {"kind": "form"}},
            f"PUT {at}/{{endpoint_id}}": {"path": {"endpoint_id": changed["id"]}, "body": spec},
            f"DELETE {at}/{{endpoint_id}}": {"path": {"endpoint_id": self.make(url, spec)}},
            "POST /webhooks/{chatroom_id}/{webhook_token}": {"body": spec["sample"]},
        }

    def _run_requests(self):
        gated = Sheet(self.cast, "Gated", [column("A")], member_access="write")
        approvers = [str(self.manager.id), str(self.cast.member.id)]
        ok(self.manager.put(f"{gated.url}/approval", {"approver_ids": approvers}))

        def waiting(person):
            return {"path": {"run_id": ok(person.post(f"{gated.url}/records", {"values": {}}), 202)["run_id"]}}

        return {
            "POST ROOM/runs/{run_id}/approve": waiting(self.cast.member),
            "POST ROOM/runs/{run_id}/reject": waiting(self.cast.member),
            "POST ROOM/runs/{run_id}/withdraw": waiting(self.manager),
            "POST ROOM/runs/{run_id}/undo": {"path": {"run_id": self.sheet.write({}).headers["X-Run-Id"]}},
        }

    def _workflow_requests(self):
        chat = Chat(self.manager, self.server)

        def run(only_step, until):
            stream = chat.run(only_step)
            stream.until(until)
            stream.response.close()
            return {"actorId": stream.frames[0]["threadId"], "runId": stream.frames[0]["runId"]}

        def waiting():
            return run(step("ask", "human_input", prompt="Well?"), "HUMAN_INPUT_REQUEST")

        signalled = run(step("wait", "wait_signal", signal_name="go"), "aevatar.workflow.waiting_signal")
        failed = run(step("sum", "assign", value="${div(1, 0)}"), "RUN_ERROR")
        self.ids["actor_id"] = run(step("done", "assign", value="1"), "RUN_FINISHED")["actorId"]
        return {
            "POST /api/chat": {"body": {"prompt": "Hello", "workflow": "direct"}},
            "POST /api/ag-ui": {
                "body": {
                    "threadId": "thread",
                    "runId": "run",
                    "messages": [{"id": "1", "role": "user", "content": "Hello"}],
                    "forwardedProps": {"workflow": "direct"},
                }
            },
            "POST /api/workflows/resume": {"body": {**waiting(), "stepId": "ask", "userInput": "Yes"}},
            "POST /api/workflows/stop": {"body": waiting()},
            "POST /api/workflows/signal": {"body": {**signalled, "signalName": "go"}},
            "POST /api/workflows/retry": {"body": failed},
            "POST ROOM/workflows": {"body": {"yaml": WORKFLOW, "replace": True}},
        }

    def _oauth_requests(self):
        app = App(self.cast.room)
        refreshing = {"grant_type": "refresh_token", "refresh_token": app.connect(self.cast.member)["refresh_token"]}
        return {
            "POST /oauth/register": {"body": {"redirect_uris": [self.hook_url]}},
            "POST /oauth/token": {"body": {"client_id": app.id, **refreshing}},
            "POST /oauth/revoke": {"body": {"client_id": app.id, "token": "unknown"}},
        }

    def _people_requests(self):
        person = {"username": f"new-{uuid.uuid4().hex}", "password": "a long test password"}
        spare_room = self.make("/private/chatrooms", {"name": "Spare"})
        spare_department = self.make("/private/departments", {"name": "Spare"})
        invitation = self.make("/private/invitations", {})
        # A connection link needs one. No REST route calls it.
        Provider.objects.create(company=self.cast.company, short_name=uuid.uuid4().hex, issuer=self.hook_url)
        return {
            "POST /public/auth/token": {
                "body": {"username": self.cast.member.username, "password": self.manager.password}
            },
            "POST /public/auth/refresh": {"body": {"refresh": issue_tokens(self.manager.user)["refresh"]}},
            **self._oauth_requests(),
            "POST /private/api-keys": {"body": {"name": "Key"}},
            "POST /private/chatrooms": {"body": {"name": "New"}},
            "PATCH /private/chatrooms/{chatroom_id}": {"body": {"name": "Renamed"}},
            "DELETE /private/chatrooms/{chatroom_id}": {"path": {"chatroom_id": spare_room}},
            "POST /private/chatrooms/{chatroom_id}/members": {"body": {"user_id": str(self.cast.colleague.id)}},
            "POST /private/chatrooms/{chatroom_id}/members/{user_id}/hand-on": {
                "path": {"user_id": str(self.cast.person("leaver").id)},
                "body": {"heir_id": str(self.manager.id)},
            },
            "POST /private/departments": {"body": {"name": "New"}},
            "PATCH /private/departments/{department_id}": {"body": {"name": "Renamed"}},
            "DELETE /private/departments/{department_id}": {"path": {"department_id": spare_department}},
            "DELETE /private/invitations/{invitation_id}": {"path": {"invitation_id": invitation}},
            "POST /private/users": {"body": person},
            "PATCH /private/users/{user_id}": {"body": {"display_name": "Spare"}},
        }

    def _delivery(self, **fields):
        usual = {"room_id": self.cast.room.id, "handler": "schedule", "payload": {"schedule_id": str(uuid.uuid4())}}
        return {"delivery_id": str(Delivery.objects.create(**usual | fields).id)}

    def _operator_requests(self):
        root, company = self.cast.root, {"company_id": self.ids["company_id"]}
        model = {"provider": "openai", "model": "scripted", "base_url": self.model_url}
        self.ids["model_id"] = ok(root.post("/root/model-catalog/models", {**model, "name": "showroom"}))["id"]
        spare = ok(root.post("/root/model-catalog/models", {**model, "name": "spare"}))["id"]
        self.ids |= self._delivery(status="failed")
        quota = {"scope": "user", "scope_id": self.ids["user_id"], "category": "workflow_chat", "monthly_tokens": 5}
        person = {"username": f"new-{uuid.uuid4().hex}", "password": "a long test password"}
        return {
            "POST ROOM/deliveries/{delivery_id}/cancel": {
                "path": self._delivery(due_at=timezone.now() + timedelta(days=1))
            },
            # In another room, where retrying all of this room's does not reach it.
            "POST /root/deliveries/{delivery_id}/retry": {
                "path": self._delivery(room_id=uuid.uuid4(), status="failed")
            },
            "POST /root/companies": {"body": {"name": "New"}},
            "POST /root/departments": {"body": {**company, "name": "Another"}},
            "POST /root/users": {"body": {**company, **person}},
            "POST /root/composer/checkpoints/reset": {"body": {"chatroom_id": str(uuid.uuid4())}},
            "POST /root/model-catalog/models": {"body": {**model, "name": "new"}},
            "PUT /root/model-catalog/models/{model_id}": {"body": model},
            "DELETE /root/model-catalog/models/{model_id}": {"path": {"model_id": spare}},
            "PUT /root/model-catalog/job-models/{job}": {"body": {"model": "scripted"}},
            "PUT /root/quotas": {"body": quota},
        }
