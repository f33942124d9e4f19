"""Makes a world larger in every way, and finds what reading each of its routes costs."""

import re
import uuid
import warnings
from functools import partial
from unittest import mock

import psycopg

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.models import Company, Department, Membership, User
from chatrooms.core.rooms.chatrooms import create_room
from chatrooms.jobs.models import Delivery
from composer.llm.models import Quota, Usage
from composer.models import Thread, Turn
from composer.workflows.models import WorkflowRun
from tests.isolation.routes import admin_routes, routes
from tests.isolation.world import ROOMS, SECRET, WORKFLOW
from tests.support.browser import session_client
from tests.support.definitions import command, step
from tests.support.program import wait_for
from tests.support.tables import Sheet, column

PEOPLE_EACH = 10


def grow(world, count):
    """Adds so many of everything, and ten times as many people."""
    for _ in range(count):
        name = f"n{uuid.uuid4().hex[:12]}"
        people = _add_people(world, name)
        _add_tables_and_runs(world, name, people)
        _add_messages(world, people)
        _add_automation(world, name)
        _add_what_operators_see(world, name, people)
    running = WorkflowRun.objects.filter(chatroom=world.cast.room, status="running")
    wait_for(lambda: not running.exists(), 120)


def _add_people(world, name):
    cast = world.cast
    Company.objects.create(name=name)
    department = Department.objects.create(company=cast.company, name=name)
    people = User.objects.bulk_create(
        User(username=f"{name}-{number}", company=cast.company, department=department) for number in range(PEOPLE_EACH)
    )
    Membership.objects.bulk_create(Membership(chatroom=cast.room, user=person) for person in people)
    room = create_room(cast.owner.user, name, department.id)
    world.make("/private/api-keys", {"name": name, "chatroom_id": room.id})
    for each in (room, cast.room):
        notify([cast.owner.id], each.id, "notify", name)
    return people


def _add_tables_and_runs(world, name, people):
    cast, url = world.cast, world.room.table_url(SECRET)
    table = Sheet(cast, name, [column("A"), column("Who", "user")], member_access="write")
    world.make("tags", {"name": name, "table_ids": [table.id, world.ids["table_id"]]})
    world.make(f"{url}/moderators", {"user_id": people[0].id})
    request = command(step("insert", table=name, values={"A": "'a'"}), name=name)
    saved = world.make("commands", {**request, "agent_enabled": True})
    world.make(saved["execute_path"], {"inputs": {}})
    view = world.make("views", world.bodies["ViewSpec"] | {"name": name})
    world.make("dashboards", {"name": name, "tiles": [{"view": view["id"]}]})
    table.gate(approver_ids=[cast.owner.id])
    table.write({"A": name, "Who": people[0].id}, by=cast.member)
    record = {f"{SECRET} note": name, "user": people[0].id, "link": world.ids["record_id"]}
    execute = f"commands/{world.ids['command_id']}/execute"
    for write in (f"{url}/records", {"values": record}), (execute, {"inputs": {}}):
        cast.manager.post(f"{cast.url}/runs/{world.make(*write)['run_id']}/approve", {})


def _add_messages(world, people):
    world.make("messages", world.bodies["MessageSpec"] | {"text": f"@{people[0].username}"})
    world.cast.member.post(f"{world.cast.url}/messages", {"text": f"@{world.cast.owner.username}"})


def _add_automation(world, name):
    world.make("workflows", {"yaml": WORKFLOW.replace(ROOMS, name)})
    world.start_workflow()
    # These have a limit, at which they are refused.
    owner, url = world.cast.owner, world.cast.url
    owner.post(f"{url}/api-tools", {**world.bodies["ApiToolSpec"], "name": name})
    owner.post(f"{url}/commands/{world.ids['command_id']}/endpoints", world.bodies["EndpointSpec"])
    owner.post(f"/webhooks/{world.cast.room.id}/{world.ids['webhook_token']}", {"n": name})
    owner.post(f"{url}/schedules", world.bodies["ScheduleSpec"])
    owner.post(f"{world.room.table_url(SECRET)}/triggers", world.bodies["TriggerSpec"])


def _add_what_operators_see(world, name, people):
    """Copies of what the world has one of."""
    changes = {
        Thread: {"id": name, "user": people[0]},
        Turn: {"id": uuid.uuid4(), "thread_id": name, "user": people[0]},
        Delivery: {"id": uuid.uuid4(), "run_id": world.ids["run_id"]},
        Quota: {"id": None, "scope_id": people[0].id},
        Usage: {"id": None, "scope_id": people[0].id},
    }
    for model, changed in changes.items():
        copy = model.objects.get(pk=world.admin_ids[model._meta.model_name])
        for field, value in changed.items():
            setattr(copy, field, value)
        copy.save(force_insert=True)


def readers(world):
    """For each route that answers with a body, a function that reads it: as the room's owner, or else an operator."""
    callers = [(person, session_client(person)) for person in (world.cast.owner, world.cast.root)]
    found = {}
    for route in [*routes(), *admin_routes()]:
        # A run's stream stays open while the run waits, and the queue's jobs and workers come and go.
        if route.method != "GET" or re.search(r"/events$|/django_rq/.*<(str|path):|schedulers", route.pattern):
            continue
        for bearer, browser in callers:
            get = partial((bearer if route.operation else browser).get, world.path(route))
            if get().status_code == 200:
                found[route.short] = partial(_read_whole, get)
                break
    return found


def _read_whole(get):
    response = get()
    assert response.status_code == 200
    with warnings.catch_warnings(action="ignore"):
        return b"".join(response)


def count_queries(action):
    """On any thread. The pool tests a connection with an empty one."""
    with mock.patch.object(psycopg.Cursor, "execute", autospec=True, side_effect=psycopg.Cursor.execute) as execute:
        action()
    return sum(bool(call.args[1]) for call in execute.call_args_list)
