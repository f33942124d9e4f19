"""The prompt's account of the room: every table when they fit, and otherwise those that the request seems to need."""

import calendar
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID
from zoneinfo import ZoneInfo

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from commands.authoring.catalog import visible_commands
from commands.permissions import barred_ids
from composer.agent import offerings, table_facts
from composer.agent.relevance import family_sizes, name_terms, scores, terms
from composer.agent.results import quoted
from composer.schemas import Json, Mode

SCHEMA_BYTES = 10_000
OTHER_NAMES_BYTES = 3_000
TABLES_SHOWN = 15
COMMANDS_RANKED = 1000
COMMANDS_SHOWN = 15
OPTIONS_SHOWN = 30
DESCRIPTION_CHARACTERS = 200
WHOLE_DESCRIPTION_CHARACTERS = 2_000
COMMAND_BYTES = 4_000
VIEW_BYTES = 1_500

_RIGHTS = {"write": "the user may edit its records, not its structure", "read": "read-only to the user"}
_STANDING = {True: "The user manages this room.", False: "The user is a member of this room, not a manager."}


def describe_room(access: RoomAccess, conversation: str, mode: Mode = "composer") -> str:
    wanted = terms(conversation)
    snapshot = room_snapshot(access)
    today = datetime.now(ZoneInfo(access.time_zone)).date()
    standing = f"It is a {calendar.day_name[today.weekday()]}. {_STANDING[access.is_manager]}"
    return "\n".join(
        [
            "<room_data>",
            *_tables(access, snapshot, wanted, mode),
            *(_command_names if mode == "composer" else _offerings)(access, snapshot, wanted),
            "</room_data>",
            f"Today is {today} in {access.time_zone}.",
            *([standing] if mode == "assistant" else []),
        ]
    )


def _tables(access: RoomAccess, snapshot: Snapshot, wanted: frozenset[str], mode: Mode) -> list[str]:
    tables = table_facts.known_tables(access, snapshot, mode)
    verb = "manages" if mode == "composer" else "can read"
    if not tables:
        return [f"The user {verb} no table here."]
    gated = table_facts.gated_operations(access)

    def line(table: SnapshotTable, characters: int = DESCRIPTION_CHARACTERS) -> str:
        notes = _rights(access, table) if mode == "assistant" else []
        notes += ["some writes wait for approval"] if table.id in gated else []
        return _table_line(access, snapshot, table, table.description[:characters], notes)

    heading = f"Tables that the user {verb}:"
    # A question often turns on what a description says of a column, so the assistant gets more of each if that fits.
    for characters in [WHOLE_DESCRIPTION_CHARACTERS] * (mode == "assistant") + [DESCRIPTION_CHARACTERS]:
        lines = list(_within((line(table, characters) for table in tables), SCHEMA_BYTES))
        if len(lines) == len(tables):
            return [heading, *lines]

    relevance = _relevance(snapshot, tables, wanted)
    # A request in another language matches no name, so keep a group of similar names from crowding out the rest.
    likeness = dict(zip((table.id for table in tables), family_sizes([table.name for table in tables]), strict=True))
    ranked = sorted(tables, key=lambda table: (-relevance[table.id], likeness[table.id]))
    shown: dict[str, str] = {}
    room_left = SCHEMA_BYTES
    for table in ranked[:TABLES_SHOWN]:
        if relevance[table.id] and (size := len((text := line(table)).encode())) <= room_left:
            shown[table.id] = text
            room_left -= size
    others = [snapshot.label(table) for table in ranked if table.id not in shown]
    names = ", ".join(_within(map(quoted, others), OTHER_NAMES_BYTES + room_left // 2))
    return [
        heading,
        # In the room's own order, so that the same tables always give the same text.
        *(shown[table.id] for table in tables if table.id in shown),
        f"{len(others)} more tables (use get_table_schema or list_tables), such as: {names}",
    ]


def _relevance(snapshot: Snapshot, tables: list[SnapshotTable], wanted: frozenset[str]) -> dict[str, float]:
    """A table that links to or from a likely one is likely too."""
    if _table_terms not in snapshot.memo:
        snapshot.memo[_table_terms] = {table.id: _table_terms(table) for table in snapshot.tables}
    found = scores(wanted, [snapshot.memo[_table_terms][table.id] for table in tables])
    own = dict(zip((table.id for table in tables), found, strict=True))
    borrowed = dict.fromkeys(own, 0.0)
    for table in tables:
        for linked_id in table.linked_table_ids & own.keys():
            borrowed[linked_id] = max(borrowed[linked_id], own[table.id] / 2)
            borrowed[table.id] = max(borrowed[table.id], own[linked_id] / 3)
    return {table_id: own[table_id] + borrowed[table_id] for table_id in own}


def _table_terms(table: SnapshotTable) -> tuple[frozenset[str], frozenset[str]]:
    in_columns = (name_terms(column.name) for column in table.columns)
    return name_terms(table.name), terms(table.description).union(*in_columns)


def _rights(access: RoomAccess, table: SnapshotTable) -> list[str]:
    """A rule's condition can quote records, so only that there is one is told."""
    if (right := table_facts.right_over(access, table)) != "manage":
        return [_RIGHTS[right]]
    notes = [f"member_access {table.member_access}"] if table.member_access != "read" else []
    return [*notes, "has access rules"] if table.access_rules else notes


def _table_line(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, about: str, rules: list[str]) -> str:
    notes = [f"about {quoted(about)}"] if about else []
    notes += [f"write it as {table.id}"] if snapshot.label(table) != table.name else []
    notes += [f"tag {tag_id[:8]}" for tag_id in table_facts.tag_ids(snapshot, table)]
    notes += [f"unique together {quoted(group)}" for group in table_facts.unique_groups(table)]
    notes += rules
    columns = (
        _column_text(table_facts.column_facts(access, snapshot, column), table.label(column))
        for column in table.columns
    )
    heading = quoted(table.name) + (f" ({'; '.join(notes)})" if notes else "")
    return f"- {heading}: {', '.join(columns)}"


def _column_text(facts: Json, label: str) -> str:
    words = [quoted(facts["name"]), facts["type"] + (f"({facts['scale']})" if "scale" in facts else "")]
    if "value_type" in facts:
        words.append(facts["value_type"])
    if "link_table" in facts:
        words.append(f"to {quoted(facts['link_table'])}")
    if options := facts.get("options"):
        words.append(quoted(options[:OPTIONS_SHOWN]) + (" and more" if len(options) > OPTIONS_SHOWN else ""))
    words += [flag for flag in ("required", "unique", "has_default") if facts.get(flag)]
    if label != facts["name"]:
        words.append(f"(write it as {label})")
    return " ".join(words)


def _ranked_commands(access: RoomAccess, snapshot: Snapshot, wanted: frozenset[str]) -> dict[str, UUID]:
    """Their ids by name, the likeliest first."""
    key = (_ranked_commands, access.user_id, frozenset(barred_ids(access, snapshot)))
    if key not in snapshot.memo:
        by_name = visible_commands(access).order_by("name")
        snapshot.memo[key] = dict(by_name.values_list("name", "id")[:COMMANDS_RANKED])
    ids = snapshot.memo[key]
    found = dict(zip(ids, scores(wanted, [(name_terms(name), frozenset()) for name in ids]), strict=True))
    return {name: ids[name] for name in sorted(found, key=lambda name: -found[name])}


def _command_names(access: RoomAccess, snapshot: Snapshot, wanted: frozenset[str]) -> list[str]:
    names = list(_ranked_commands(access, snapshot, wanted))
    more = " and more (use list_commands)" if len(names) > COMMANDS_SHOWN else ""
    return [f"Saved commands: {quoted(sorted(names[:COMMANDS_SHOWN]))}{more}"] if names else []


def _offerings(access: RoomAccess, snapshot: Snapshot, wanted: frozenset[str]) -> list[str]:
    ids = _ranked_commands(access, snapshot, wanted)
    described = (offerings.command_line(access, each) or "" for each in list(ids.values())[:COMMANDS_SHOWN])
    shown = list(_within(described, COMMAND_BYTES))
    lines = ["Saved commands that the user can run:", *sorted(f"- {line}" for line in shown if line)] if ids else []
    if others := list(ids)[len(shown) :]:
        names = ", ".join(_within(map(quoted, others), OTHER_NAMES_BYTES // 2))
        lines.append(f"{len(others)} more commands (use list_commands), such as: {names}")
    if views := sorted(_within(offerings.view_lines(access, snapshot, wanted), VIEW_BYTES)):
        lines += ["Saved views, with their columns:", *views]
    for heading, texts in offerings.other_things(access, snapshot).items():
        if listed := ", ".join(_within(texts, OTHER_NAMES_BYTES // 3)):
            lines.append(f"{heading}: {listed}")
    return lines


def _within(texts: Iterable[str], budget: int) -> Iterable[str]:
    for text in texts:
        budget -= len(text.encode()) + 2
        if budget < 0:
            return
        yield text
