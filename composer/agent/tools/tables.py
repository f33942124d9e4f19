"""Tools that read the structure of the room's tables."""

from pydantic import Field

from chatrooms.core.folding import fold
from chatrooms.core.schemas import Shape
from chatrooms.tables.changes import tags
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from commands.automation.triggers.triggers import invoke_command_triggers
from composer import limits
from composer.agent import table_facts
from composer.agent.tools.base import UNTRUSTED, Context, NoArguments, tool
from composer.schemas import Json

TABLES_PER_PAGE = 20
SCHEMAS_PER_CALL = 10


class TableSearch(Shape):
    name_contains: str | None = None
    offset: int = 0
    limit: int = Field(TABLES_PER_PAGE, description=f"1 to {TABLES_PER_PAGE}")


@tool()
def list_tables(context: Context, arguments: TableSearch) -> Json:
    """List the user's tables. `truncated` means that more pages remain."""
    snapshot = room_snapshot(context.access)
    managed = table_facts.known_tables(context.access, snapshot, context.mode)
    matching = [table for table in managed if fold(arguments.name_contains or "") in fold(table.name)]
    start = max(arguments.offset, 0)
    page = matching[start : start + min(max(arguments.limit, 1), TABLES_PER_PAGE)]
    gated = table_facts.gated_operations(context.access)
    triggers = invoke_command_triggers(context.access, [table.id for table in page])
    listed = [
        {
            **_heading(snapshot, table),
            **_right(context, table),
            "column_count": len(table.columns),
            "approval_gated": table.id in gated,
            **({"has_invoke_command_trigger": bool(triggers[table.id])} if table.id in triggers else {}),
        }
        for table in page
    ]
    return {
        **UNTRUSTED,
        "tables": listed,
        "total_managed": len(managed),
        "total_matching": len(matching),
        "truncated": start + len(page) < len(matching),
    }


class TableIds(Shape):
    table_ids: list[str] = Field(description=f"Up to {SCHEMAS_PER_CALL} ids or names")


@tool()
def get_table_schema(context: Context, arguments: TableIds) -> Json:
    """Read tables' columns, approval rules and triggers."""
    snapshot = room_snapshot(context.access)
    managed = table_facts.known_tables(context.access, snapshot, context.mode)
    known = {key: table for table in managed for key in (snapshot.label(table), table.id)}
    asked = arguments.table_ids[:SCHEMAS_PER_CALL]
    gated = table_facts.gated_operations(context.access)
    triggers = invoke_command_triggers(context.access, [known[key].id for key in asked if key in known])

    def describe(table: SnapshotTable) -> Json:
        return {
            **_heading(snapshot, table),
            **_right(context, table),
            **_columns([table_facts.column_facts(context.access, snapshot, column) for column in table.columns]),
            "unique_together": table_facts.unique_groups(table),
            "approval_rule": {"on": gated[table.id]} if table.id in gated else None,
            "invoke_command_triggers": triggers.get(table.id, []),
        }

    tables = [describe(known[key]) if key in known else {"id": key, "error": "not found"} for key in asked]
    return {**UNTRUSTED, "tables": tables}


@tool()
def list_tags(context: Context, arguments: NoArguments) -> Json:
    """List the room's tags and their tables."""
    return {**UNTRUSTED, "tags": [tag.model_dump(mode="json") for tag in tags.list_tags(context.access)]}


def _heading(snapshot: Snapshot, table: SnapshotTable) -> Json:
    tag_ids = table_facts.tag_ids(snapshot, table)
    return {"id": table.id, "name": table.name, "description": table.description, "tag_ids": tag_ids}


def _right(context: Context, table: SnapshotTable) -> Json:
    return {"user_may": table_facts.right_over(context.access, table)} if context.mode == "assistant" else {}


def _columns(columns: list[Json]) -> Json:
    """A table can have more columns than one list of a result may hold."""
    size = limits.RESULT_COLLECTION_ITEMS
    more = [columns[start : start + size] for start in range(size, len(columns), size)]
    return {"columns": columns[:size], **({"more_columns": more} if more else {})}
