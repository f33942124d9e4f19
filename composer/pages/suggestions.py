"""What an empty conversation suggests, from the room's structure and the person's rights. No model is asked."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.permissions import can_read, can_write
from chatrooms.tables.saved_views.pages import SECTION as VIEWS
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotTable
from commands.authoring.catalog import visible_commands
from commands.dashboards.pages.browsing import SECTION as DASHBOARDS
from composer.workflows.saving import saved_workflows

PER_GROUP = 3


@dataclass(frozen=True)
class Suggestion:
    """Without a `form` or a `url` it is a message: a whole one, or with `opening` the start of one."""

    text: str
    opening: str = ""
    form: str = ""
    url: str = ""


@dataclass(frozen=True)
class Group:
    title: str
    icon: str
    suggestions: list[Suggestion]


def suggestions_for(access: RoomAccess, *, has_model: bool) -> list[Group]:
    sheets = [Sheet.open(access, table.id) for table in _busiest_tables(access)]
    if has_model:
        groups = [
            (_("Ask"), "search", _in_turns(map(_questions, sheets))),
            (_("Do"), "play", _in_turns([_commands(access), _workflows(access), _edits(access)])),
            (_("Build"), "sparkle", _additions(sheets)),
        ]
    else:
        groups = [
            (_("Look around"), "search", _places(access, sheets)),
            (_("Run a command"), "play", _commands(access)),
            (_("Build"), "plus", iter([Suggestion(_("Make a table"), url=room_url("tables:new", access))])),
        ]
    return [Group(title, icon, some) for title, icon, found in groups if (some := list(islice(found, PER_GROUP)))]


def _busiest_tables(access: RoomAccess) -> list[SnapshotTable]:
    """Tables with links, dates and amounts record what happens, and those are what people ask about."""

    def weight(table: SnapshotTable) -> int:
        return bool(table.linked_table_ids) + _has_date(table) + any(column.kind.has_scale for column in table.columns)

    readable = (table for table in room_snapshot(access).tables if can_read(access, table))
    return sorted(readable, key=weight, reverse=True)[:PER_GROUP]


def _has_date(table: SnapshotTable) -> bool:
    return any(column.kind.has_date for column in table.columns)


def _in_turns(sources: Iterable[Iterator[Suggestion]]) -> Iterator[Suggestion]:
    return filter(None, chain.from_iterable(zip_longest(*sources)))


def _places(access: RoomAccess, sheets: list[Sheet]) -> Iterator[Suggestion]:
    """A dashboard says most about a room, then a view, then a table."""
    saved = (section.items(access, "", PER_GROUP) for section in (DASHBOARDS, VIEWS))
    tables = (Suggestion(sheet.table.name, url=sheet.url) for sheet in sheets)
    return _in_turns([*((Suggestion(item.label, url=item.url) for item in items) for items in saved), tables])


def _questions(sheet: Sheet) -> Iterator[Suggestion]:
    empty = sheet.reader.empty_ids(sheet.table)
    fields = [field for field in sheet.fields.values() if field.id not in empty]

    def last(fits: Callable[[Field], bool]) -> str:
        return next((field.name for field in reversed(fields) if fits(field)), "")

    def first(fits: Callable[[Field], bool]) -> str:
        return next((field.name for field in fields if fits(field)), "")

    # A whole number is as often a code as a quantity, so an amount is preferred, and a total tends to come last.
    number = last(lambda field: field.kind.has_scale)
    # Lines are better grouped by their product than by their order, which has a date.
    group = first(lambda field: field.target is not None and not _has_date(field.target))
    group = group or first(lambda field: field.kind.is_single_choice)
    date = first(lambda field: field.kind.has_date)
    names = {"table": sheet.table.name, "number": number, "group": group, "date": date}
    if number and group and sheet.table.linked_table_ids:
        yield Suggestion(_("Add up the %(number)s of %(table)s by %(group)s") % names)
    if date:
        yield Suggestion(_("Chart %(table)s by month of %(date)s") % names)
    if group:
        yield Suggestion(_("Count %(table)s by %(group)s") % names)
    if number:
        yield Suggestion(_("Show the ten %(table)s with the highest %(number)s") % names)
    yield Suggestion(_("How many records does %(table)s have?") % names)


def _commands(access: RoomAccess) -> Iterator[Suggestion]:
    """The first commands of a room tend to be its everyday ones."""
    for command in visible_commands(access).order_by("created_at")[:PER_GROUP]:
        yield Suggestion(command.name, form=room_url("commands:run", access, command_id=command.id))


def _workflows(access: RoomAccess) -> Iterator[Suggestion]:
    for name in saved_workflows(access).values_list("name", flat=True)[:1]:
        yield _opening(_("Start the workflow “%(name)s” with: ") % {"name": name})


def _edits(access: RoomAccess) -> Iterator[Suggestion]:
    """Tables that members may edit come first, since the others are meant to be changed by commands."""
    tables = [table for table in room_snapshot(access).tables if can_write(access, table)]
    for table in sorted(tables, key=lambda table: table.member_access != "write"):
        yield _opening(_("Add a record to %(table)s: ") % {"table": table.name})


def _additions(sheets: list[Sheet]) -> Iterator[Suggestion]:
    """Anyone may make tables of their own, but only a table's managers may build on it."""
    for sheet in [sheet for sheet in sheets if sheet.can_manage][:1]:
        yield _opening(_("Make a command for %(table)s that ") % {"table": sheet.table.name})
        yield _opening(_("Add a column to %(table)s for ") % {"table": sheet.table.name})
    if sheets:
        yield _opening(_("Make a new table to keep track of "))
    else:
        yield Suggestion(_("Set up a small shop: products, stock and sales"))
        yield Suggestion(_("Track who has borrowed our equipment, and when it is due back"))
        yield Suggestion(_("Keep leave requests, with a command to file one"))


def _opening(words: str) -> Suggestion:
    return Suggestion(words.rstrip(" :：") + "…", opening=words)
