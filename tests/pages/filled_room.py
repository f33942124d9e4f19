"""A room that has been worked in, where much has gone wrong. All that its people wrote is in Chinese."""

import json

from chatrooms.core.auth.credentials import Caller
from chatrooms.jobs.models import Delivery
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ChatRequest
from tests.support.cast import Cast
from tests.support.definitions import given
from tests.support.program import wait_for
from tests.support.tables import Sheet, column, ok
from tests.support.workflows import step, workflow

MOMENT = "2026-03-01T09:30:15.123456+00:00"
COLOURS = {"options": ["綠", "藍"]}


def selling():
    inputs = [
        given("product", "link", table="商品", label="商品"),
        given("seller", "user", label="業務"),
        given("at", "datetime", label="時間"),
        given("colours", "multi_select", label="顏色", **COLOURS),
        given("lines", "list", fields=[given("part", "link", table="商品"), given("qty", "integer", min=1)]),
    ]
    values = {"商品": "$input.product", "業務": "$input.seller", "時間": "$now", "顏色": "$input.colours"}
    steps = [
        {"kind": "assert", "that": "sum($input.lines.qty) <= 9", "message": "數量太多"},
        {"kind": "insert", "name": "sale", "table": "銷售", "values": values},
    ]
    lines = {"from": "$input.lines", "fields": {"part": "$item.part", "by": "$user"}}
    output = {"product": "$sale.商品", "seller": "$sale.業務", "at": "$now", "colours": "$sale.顏色", "lines": lines}
    definition = {"version": 2, "inputs": inputs, "steps": steps, "output": output}
    return {"name": "銷售商品", "visibility": "chatroom", "agent_enabled": True, "definition": definition}


class FilledRoom:
    """`addresses` are where to start reading it. `forms` are things to send, which change nothing but its log."""

    def __init__(self, receiver):
        self.cast = cast = Cast()
        self.home = f"/rooms/{cast.room.id}"
        self.addresses = [self.home, "/inbox"]
        self._add_tables()
        self.command = self.make("commands", selling())
        self.page = f"{self.home}/commands/{self.command['id']}"
        self._add_automation(receiver)
        self._add_workflow_runs()
        self._add_runs()
        self._add_forms()
        wait_for(lambda: not Delivery.objects.filter(room_id=cast.room.id, status="pending").exists())

    def make(self, path, body, by=None):
        return ok((by or self.cast.owner).post(f"{self.cast.url}/{path}", body), 201)

    def inputs(self, qty=2, **others):
        lines = [{"part": self.rice, "qty": qty}]
        seller = str(self.cast.member.id)
        return {"product": self.tea, "seller": seller, "at": MOMENT, "colours": ["綠", "藍"], "lines": lines} | others

    def sell(self, by, **inputs):
        return by.post(f"{self.cast.url}/commands/{self.command['id']}/execute", {"inputs": self.inputs(**inputs)})

    def _add_tables(self):
        self.products = Sheet(self.cast, "商品", [column("名稱")], member_access="write")
        self.tea, self.rice = self.products.fill("名稱", ["烏龍茶", "白米"])
        columns = [
            column("單號", "autonumber", prefix="S-"),
            column("商品", "link", table="商品"),
            column("業務", "user"),
            column("時間", "datetime"),
            column("顏色", "multi_select", **COLOURS),
        ]
        self.sales = Sheet(self.cast, "銷售", columns, member_access="write")

    def _add_automation(self, receiver):
        cast, command_id = self.cast, self.command["id"]
        fixed = {"seller": f"'{cast.member.id}'", "at": f"datetime('{MOMENT}')", "colours": ["'綠'", "'藍'"]}
        inputs = {**fixed, "product": self.tea, "lines": [{"part": self.rice, "qty": 2}]}
        self.schedule = self.make("schedules", {"command_id": command_id, "cron": "30 8 * * 1", "inputs": inputs})
        moving = inputs | {"seller": "$user", "at": "date_add($now, 1, 'day')"}
        self.make("schedules", {"command_id": command_id, "cron": "0 9 * * *", "inputs": moving}, cast.member)

        def sale_of(qty):
            lines = [{"part": "$row", "qty": qty}]
            return {"type": "invoke_command", "command_id": command_id, "inputs": inputs | {"lines": lines}}

        told = {"type": "notify", "recipients": [str(cast.owner.id), str(cast.member.id)], "message": "有新商品"}
        for name, action in {"試賣": sale_of(1), "超賣": sale_of(99), "零賣": sale_of(0), "通知": told}.items():
            self.make(f"tables/{self.products.id}/triggers", {"name": name, "on": "created", "actions": [action]})
        hook = {"type": "webhook", "url": receiver.url}
        self.make(f"tables/{self.products.id}/triggers", {"name": "轉送", "on": "created", "actions": [hook]})
        self.products.fill("名稱", ["鳳梨酥"])
        wait_for(lambda: not Delivery.objects.filter(room_id=cast.room.id, status="pending").exists())
        self.addresses += [f"{self.home}/runs/deliveries?status={each}" for each in ("delivered", "failed")]

    def _add_workflow_runs(self):
        def sale(**inputs):
            return step("賣", "command", command="銷售商品", inputs=self.inputs(**inputs))

        drafted = step("賣", "tool_call", tool="銷售商品")
        plans = {
            "sold": [sale()],
            "refused": [sale(qty=99)],
            "unfit": [sale(qty=0)],
            "asking": [sale(), step("問", "human_approval", prompt="對嗎？")],
            "called": [step("備", "assign", target="sale", value=json.dumps(self.inputs())), drafted],
        }
        self.workflow_runs = {}
        for name, steps in plans.items():
            body = {"prompt": "開始", "workflowYamls": [workflow(*steps)], "chatroomId": str(self.cast.room.id)}
            run = start_run(Caller(self.cast.owner.id), ChatRequest.model_validate(body))
            wait_for(lambda run=run: run.refresh_from_db() or run.status in ("completed", "failed", "waiting"))
            self.workflow_runs[name] = f"{self.home}/workflows/runs/{run.id}"
        self.addresses += self.workflow_runs.values()

    def _add_runs(self):
        cast = self.cast
        runs = [self.sell(cast.member, **each) for each in ({}, {"qty": 99}, {"qty": 0}, {"product": 999})]
        self.sales.gate(approver_ids=[str(cast.owner.id)], on=["insert"])
        approved, rejected, waiting = (self.sell(cast.member, qty=qty) for qty in (3, 4, 5))
        ok(cast.owner.post(f"{cast.url}/runs/{approved.json()['run_id']}/approve", {}))
        ok(cast.owner.post(f"{cast.url}/runs/{rejected.json()['run_id']}/reject", {"reason": "不行"}))
        # Those runs are now of an earlier revision.
        ok(cast.owner.put(f"{cast.url}/commands/{self.command['id']}", selling() | {"description": "賣出一項商品"}))
        ids = [each.json().get("detail", each.json())["run_id"] for each in (*runs, approved, rejected, waiting)]
        self.run_pages = [f"{self.home}/runs/{run_id}" for run_id in ids]
        self.addresses += self.run_pages

    def _add_forms(self):
        sale = {
            "inputs.product": self.tea,
            "inputs.seller": self.cast.member.id,
            "inputs.at": "2026-03-01T09:30",
            "inputs.colours": ["綠", "藍"],
            "inputs.lines[0]#": "",
            "inputs.lines[0].part": self.rice,
        }
        broken = selling()
        broken["definition"]["steps"][1]["table"] = "沒有"
        source = {"source": json.dumps(broken)}
        trigger = {"name": "錯", "on": "created", "when": "$row.沒有 = 1", "type": "webhook"}
        self.forms = [
            *((f"{self.page}/run", sale | {"inputs.lines[0].qty": qty, "preview": 1}) for qty in (2, 0, 99)),
            (f"{self.page}/run", sale | {"inputs.lines[0].qty": 0}),
            (f"{self.page}/edit", source),
            (f"{self.page}/edit/check", source),
            (f"{self.page}/edit/check", {"source": '{"name": }'}),
            (f"{self.page}/runners", {"run_if": "$user.沒有"}),
            (f"{self.home}/tables/{self.sales.id}/settings/unique", {"columns": self.sales.column_ids.values()}),
            (f"{self.home}/tables/{self.sales.id}/settings/triggers/new", trigger | {"actions[0].url": "沒有"}),
        ]
