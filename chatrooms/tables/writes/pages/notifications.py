"""What each notification is about, and where it leads. Both depend on what its reader may see now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from chatrooms.core.errors import Refusal
from chatrooms.core.models import Notification, User
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.permissions import readable_ids
from chatrooms.tables.reads.records import link_labels
from chatrooms.tables.writes.models import Run
from chatrooms.tables.writes.permissions import Viewer


@dataclass
class Told:
    notification: Notification
    url: str
    access: RoomAccess | None = None
    run: Run | None = None
    """Only if its reader may see its inputs."""
    record_label: str = ""


def with_subjects(user: User, notifications: Sequence[Notification]) -> list[Told]:
    told = [Told(each, each.data.get("url", "")) for each in notifications]
    by_room = defaultdict(list)
    for each in told:
        if each.notification.chatroom_id and each.notification.data.keys() & {"run_id", "failed_run_id", "record_id"}:
            by_room[each.notification.chatroom_id].append(each)
    for room_id, in_room in by_room.items():
        # They may have left the room, or a table may have gone, since the list was read.
        with suppress(Refusal):
            viewer = Viewer.of(room_access(user.id, room_id))
            _add_runs(viewer, in_room)
            _add_records(viewer, in_room)
    return told


def _add_runs(viewer: Viewer, told: list[Told]) -> None:
    ids = [data.get("failed_run_id") or data.get("run_id") for data in (each.notification.data for each in told)]
    found = Run.objects.filter(room_id=viewer.access.room_id, id__in=set(ids) - {None}).defer("output")
    runs = {str(run.id): run for run in found if viewer.may_open(run)}
    for each, run_id in zip(told, ids, strict=True):
        if run := runs.get(run_id):
            each.url, each.access = room_url("writes:run", viewer.access, run_id=run.id), viewer.access
            each.run = run if viewer.sees_details(run) else None


def _add_records(viewer: Viewer, told: list[Told]) -> None:
    access, by_table = viewer.access, defaultdict(list)
    for each in told:
        for subject in _subjects(each):
            by_table[subject["table_id"]].append((subject["record_id"], each))
    for table_id in readable_ids(access, viewer.reader.snapshot).intersection(by_table):
        labels = link_labels(access, table_id, {record_id for record_id, _each in by_table[table_id]})
        for record_id, each in by_table[table_id]:
            if record_id in labels:
                each.record_label = labels[record_id]
                each.url = each.url or room_url("tables:record", access, table_id=table_id, record_id=record_id)


def _subjects(told: Told) -> Iterator[dict[str, Any]]:
    """A trigger names its record, and so do the inputs of a direct edit."""
    edit = told.run.inputs if told.run and told.run.kind != "command" else {}
    return (each for each in (edit, told.notification.data) if each.get("table_id") and each.get("record_id"))
