"""The tools with which an agent looks at a room. They read as their caller, through the same services as REST."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import HttpRequest
from pydantic import Field, SkipValidation

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import TOO_LARGE
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Shape
from chatrooms.expressions.reference import language_reference
from chatrooms.tables.queries.reference import query_reference
from chatrooms.tables.queries.schemas import Query
from chatrooms.tables.reads.choices import LONGEST_SEARCH
from chatrooms.tables.reads.descriptions import get_table, list_tables
from chatrooms.tables.results.finding import find_records, link_choices
from chatrooms.tables.results.running import run_query
from chatrooms.tables.schemas import ColumnOut, TableOut
from commands.language.inputs.tool_schemas import tool_schema

LARGEST_CALL_BYTES = 256 * 2**10
# More would crowd out the rest of a model's context.
LARGEST_ANSWER_BYTES = 100_000
SHOWN_MATCHES = 20

Json = dict[str, Any]


class TableChoice(Shape):
    table: str | None = Field(None, description="The name of one table. Leave it out for all of them.")


def _describe_tables(access: RoomAccess, asked: TableChoice) -> Json:
    tables = list_tables(access)
    names = {table.id: table.name for table in tables}
    if asked.table:
        return {"tables": [_table(get_table(access, asked.table), names)]}
    whole = {"tables": [_table(table, names) for table in tables]}
    if len(json.dumps(whole)) <= LARGEST_ANSWER_BYTES:
        return whole
    return {"tables": [{"name": name} for name in names.values()], "note": "Name one table to get its columns."}


def _table(table: TableOut, names: dict[str, str]) -> Json:
    columns = [_column(column, names) for column in table.columns]
    return {"name": table.name, "description": table.description, "columns": columns}


def _column(column: ColumnOut, names: dict[str, str]) -> Json:
    facts = {
        "name": column.name,
        "type": column.value_type,
        "unique": column.unique,
        "options": column.options,
        "links_to": names.get(column.table or ""),
    }
    return {key: value for key, value in facts.items() if value}


class Search(TableChoice):
    text: str = Field(min_length=1, max_length=LONGEST_SEARCH, description="A few words, such as a name or a code.")


def _search_records(access: RoomAccess, asked: Search) -> Json:
    if asked.table:
        table = get_table(access, asked.table)
        choices = link_choices(access, table.id, asked.text, SHOWN_MATCHES + 1)
        records = [{"table": table.name, **choice} for choice in choices[:SHOWN_MATCHES]]
        return {"records": records, "more_in": [table.name] if choices[SHOWN_MATCHES:] else [], "not_searched": []}
    found = find_records(access, asked.text)
    return {
        "records": [{"table": table.name, **choice} for table, choice in found.records],
        "more_in": [table.name for table in found.with_more],
        "not_searched": [table.name for table in found.unsearched],
    }


class Question(Shape):
    query: SkipValidation[Query]
    """The checker reports its faults, each with a path and a hint."""
    cursor: str | None = Field(None, description="The next_cursor of the page before, with the same query.")
    page_size: int = Field(50, ge=1, le=500)


def _run_query(access: RoomAccess, asked: Question) -> Json:
    query: Any = asked.query
    size = asked.page_size
    while True:
        result = run_query(access, query, cursor=asked.cursor or None, page_size=size, labels=True)
        if len(result.body) <= LARGEST_ANSWER_BYTES:
            return dict(json.loads_trusted(result.body.decode()))
        if len(result.rows) <= 1:
            raise TOO_LARGE(f"One row has more than {LARGEST_ANSWER_BYTES:,} bytes. Select fewer or shorter values.")
        size = max(1, len(result.rows) * LARGEST_ANSWER_BYTES // len(result.body) // 2)


class NoArguments(Shape):
    pass


def _explain_queries(_access: RoomAccess, _asked: NoArguments) -> Json:
    return {"queries": query_reference(), "expressions": language_reference()}


@dataclass(frozen=True)
class ReadTool:
    title: str
    description: str
    arguments: type[Shape]
    answer: Callable[[RoomAccess, Any], Json]

    @cached_property
    def input_schema(self) -> Json:
        schema = self.arguments.model_json_schema()
        return tool_schema(_flattened(schema, schema.get("$defs", {})))


def _flattened(schema: Json, definitions: Json) -> Json:
    """Model servers refuse references and unions, so each union is offered as its first choice."""
    if "anyOf" in schema:
        schema = schema["anyOf"][0] | schema
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    flat = {key: value for key, value in schema.items() if key != "title" and value is not None}
    if "items" in flat:
        flat["items"] = _flattened(flat["items"], definitions)
    if "properties" in flat:
        flat["properties"] = {name: _flattened(each, definitions) for name, each in flat["properties"].items()}
    return flat


# No command's tool name can have a hyphen, so none can take one of these.
READ_TOOLS = {
    "describe-tables": ReadTool(
        "Describe tables",
        "List the tables that the user may read, with their columns, types and links.",
        TableChoice,
        _describe_tables,
    ),
    "search-records": ReadTool(
        "Search records",
        "Find records by a few words, best matches first. Use a record's id wherever another tool asks for that "
        "record. If several fit, ask the user which one they mean. more_in names the tables that have further "
        "matches, and not_searched those that were too large: search each of them by name.",
        Search,
        _search_records,
    ),
    "run-query": ReadTool(
        "Run a query",
        'Read records or totals. Example: {"from": "Orders", "where": "$row.Customer.Name = \'Ada\'", "group_by": [], '
        '"select": [{"name": "Sales", "value": "sum($rows.Total)"}]}. Without group_by and select, each row is a whole '
        "record, and records has its id. labels has the name of each link and user. See explain-queries for more.",
        Question,
        _run_query,
    ),
    "explain-queries": ReadTool(
        "Explain queries",
        "Get the reference for run-query: its keys, operators and functions, with examples.",
        NoArguments,
        _explain_queries,
    ),
}


def calls_read_tool(request: HttpRequest) -> bool:
    """Whether an MCP request calls one of these tools. It is asked before the caller is known, so it reads little."""
    try:
        if int(request.META["CONTENT_LENGTH"]) > LARGEST_CALL_BYTES:
            return False
        return json.loads(request.body)["params"]["name"] in READ_TOOLS
    except (Refusal, LookupError, TypeError, ValueError):
        return False
