"""The ways into what a plan has built, for the card that says it is saved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.pages.fields import table_url
from chatrooms.tables.permissions import can_read
from chatrooms.tables.schema.loading import room_snapshot
from commands.authoring.catalog import visible_commands
from commands.plans.parts.base import PARTS
from commands.plans.schemas import Change

MOST_SHORTCUTS = 12
_PAGES = {
    "dashboard": ("dashboards:dashboard", "dashboard_id"),
    "view": ("views:view", "view_id"),
    "workflow": ("workflows:saved", "workflow_id"),
}


@dataclass(frozen=True)
class Shortcut:
    """To a page at `url`, or to a command's `form`."""

    kind: str
    name: str
    url: str = ""
    form: str = ""


def shortcuts_to(access: RoomAccess, changes: Sequence[Change]) -> list[Shortcut]:
    """Under their present names, and only those that are still there for this person."""
    return list(islice(_shortcuts(access, changes), MOST_SHORTCUTS))


def _shortcuts(access: RoomAccess, changes: Sequence[Change]) -> Iterator[Shortcut]:
    table_ids = {change.table_id for change in changes}
    for table in room_snapshot(access).tables:
        if table.id in table_ids and can_read(access, table):
            yield Shortcut("table", table.name, url=table_url(access, table.id))
    command_ids = [change.thing_id for change in changes if change.kind == "command"]
    for command in visible_commands(access).filter(id__in=command_ids).order_by("name"):
        yield Shortcut("command", command.name, form=room_url("commands:run", access, command_id=command.id))
    for kind, (url_name, parameter) in _PAGES.items():
        ids = [change.thing_id for change in changes if change.kind == kind]
        names = PARTS[kind].names(access, "") if ids else {}
        for id_ in filter(names.__contains__, ids):
            yield Shortcut(kind, names[id_], url=room_url(url_name, access, **{parameter: id_}))
