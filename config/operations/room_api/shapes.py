"""JSON Schemas of a table's values and a command's inputs, as one person may read and write them."""

from typing import Any

from chatrooms.core import json
from chatrooms.expressions.sight import NEVER
from chatrooms.tables.reads.computed import ROW
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from commands.execution.loading import Runnable
from commands.language.input_fields import InputField
from commands.language.inputs.schemas import JsonSchema, nullable, object_schema, value_schema

COMPONENTS = "#/components/schemas/"
SHARED: dict[str, JsonSchema] = {
    "LinkKey": {
        "description": "Names a record by its key, in place of its id.",
        "type": "object",
        "properties": {"key": {"type": ["string", "number"]}},
        "required": ["key"],
        "additionalProperties": False,
    },
    "StoredFile": {
        "type": "object",
        "properties": {
            "id": {"type": "string", "format": "uuid"},
            "name": {"type": "string"},
            "size": {"type": "integer"},
            "content_type": {"type": "string"},
        },
        "required": ["id", "name", "size", "content_type"],
    },
}


def reference(name: str) -> JsonSchema:
    return {"$ref": COMPONENTS + name}


def read_values(reader: Reader, table: SnapshotTable) -> JsonSchema:
    properties = {table.value_keys[column.id]: _read(reader, column) for column in table.columns}
    return {"type": "object", "properties": properties, "required": list(properties)}


def written_values(reader: Reader, table: SnapshotTable, *, is_new: bool) -> JsonSchema:
    columns = {table.value_keys[column.id]: column for column in writable_columns(reader, table)}
    required = [name for name, column in columns.items() if is_new and column.required and column.default is None]
    properties = {name: _written(reader, column) for name, column in columns.items()}
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def writable_columns(reader: Reader, table: SnapshotTable) -> list[SnapshotColumn]:
    return [each for each in table.columns if each.is_writable and reader.holds(table, each.write_rule, ROW) != NEVER]


def _read(reader: Reader, column: SnapshotColumn) -> JsonSchema:
    if column.kind.has_options:
        schema = nullable(column.kind.json_schema(column.rules))
    else:
        schema = dict(value_schema(reader.column(column.id).value.type))
    if column.kind.holds_files:
        schema["items"] = reference("StoredFile")
    if (column.required or column.kind.numbered) and not reader.may_hide(column):
        schema["type"] = schema["type"][0]
        schema |= {"enum": list(column.options)} if "enum" in schema else {}
    return schema | _link_note(reader, column)


def _written(reader: Reader, column: SnapshotColumn) -> JsonSchema:
    schema = column.kind.json_schema(column.rules) | _link_note(reader, column)
    return schema if column.required else nullable(schema)


def _link_note(reader: Reader, column: SnapshotColumn) -> JsonSchema:
    target = reader.snapshot.table(column.link_table_id) if column.link_table_id else None
    return {"description": f"The id of a record of {target.name}."} if target and reader.can_read(target) else {}


def command_inputs(runnable: Runnable) -> JsonSchema:
    return object_schema(runnable.compilation.inputs, runnable.snapshot, _for_clients)


def _for_clients(field: InputField, schema: JsonSchema) -> JsonSchema:
    """A default is told in words, since some generators make a property with one required."""
    notes: dict[str, Any] = {key: schema.pop(key) for key in ("title", "description") if key in schema}
    if "default" in schema:
        default = f"Default: {json.dumps_text(schema.pop('default'))}."
        notes["description"] = f"{notes.get('description', '')} {default}".strip()
    return notes | ({"anyOf": [schema, reference("LinkKey")]} if field.kind.holds_link else schema)
