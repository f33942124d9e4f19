"""The prompt's account of the room: every table when they fit, and otherwise those that the request seems to need."""

from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from commands.authoring.catalog import visible_commands
from commands.permissions import barred_ids
from composer.agent import table_facts
from composer.agent.relevance import family_sizes, name_terms, scores, terms
from composer.agent.results import quoted
from composer.schemas import Json

SCHEMA_BYTES = 10_000
OTHER_NAMES_BYTES = 3_000
TABLES_SHOWN = 15
COMMANDS_RANKED = 1000
COMMANDS_SHOWN = 15
OPTIONS_SHOWN = 30
DESCRIPTION_CHARACTERS = 200


def describe_room(access: RoomAccess, conversation: str) -> str:
    wanted = terms(conversation)
    snapshot = room_snapshot(access)
    today = datetime.now(ZoneInfo(access.time_zone)).date()
    return "\n".join(
        [
            "<room_data>",
            *_tables(access, snapshot, wanted),
            *_commands(access, snapshot, wanted),
            "</room_data>",
            f"Today is {today} in {access.time_zone}.",
        ]
    )


def _tables(access: RoomAccess, snapshot: Snapshot, wanted: frozenset[str]) -> list[str]:
    tables = table_facts.managed_tables(access, snapshot)
    if not tables:
        return ["The user manages no table here."]
    gated = table_facts.gated_operations(access)

    def line(table: SnapshotTable) -> str:
        return _table_line(access, snapshot, table, table.id in gated)

    heading = "Tables that the user manages:"
    lines = list(_within(map(line, tables), SCHEMA_BYTES))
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


def _table_line(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, is_gated: bool) -> str:
    notes = [f"about {quoted(table.description[:DESCRIPTION_CHARACTERS])}"] if table.description else []
    notes += [f"write it as {table.id}"] if snapshot.label(table) != table.name else []
    notes += [f"tag {tag_id[:8]}" for tag_id in table_facts.tag_ids(snapshot, table)]
    notes += [f"unique together {quoted(group)}" for group in table_facts.unique_groups(table)]
    notes += ["some writes wait for approval"] if is_gated else []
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


def _commands(access: RoomAccess, snapshot: Snapshot, wanted: frozenset[str]) -> list[str]:
    key = (_commands, access.user_id, frozenset(barred_ids(access, snapshot)))
    if key not in snapshot.memo:
        by_name = visible_commands(access).order_by("name")
        snapshot.memo[key] = list(by_name.values_list("name", flat=True)[:COMMANDS_RANKED])
    names = snapshot.memo[key]
    if not names:
        return []
    found = dict(zip(names, scores(wanted, [(name_terms(name), frozenset()) for name in names]), strict=True))
    shown = sorted(sorted(found, key=lambda name: -found[name])[:COMMANDS_SHOWN])
    return [f"Saved commands: {quoted(shown)}" + (" and more (use list_commands)" if len(found) > len(shown) else "")]


def _within(texts: Iterable[str], budget: int) -> Iterable[str]:
    for text in texts:
        budget -= len(text.encode()) + 2
        if budget < 0:
            return
        yield text
