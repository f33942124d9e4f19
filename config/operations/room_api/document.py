"""Builds the document from the general one, so that each route is described once."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from types import SimpleNamespace
from typing import Any
from uuid import UUID

from django.urls import resolve
from django.utils.text import slugify

from chatrooms.core import json
from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.models import Chatroom
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.policies.permissions import HasAcceptedCredential, KeyAllowsMethod
from chatrooms.expressions.sight import NEVER
from chatrooms.tables.permissions import can_write
from chatrooms.tables.reads.computed import ROW
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.writes.edits.batches import can_be_key
from commands.execution.loading import Runnable, load_commands
from commands.language.inputs.schemas import JsonSchema, nullable
from config.operations import openapi
from config.operations.room_api import shapes
from config.operations.room_api.shapes import COMPONENTS, reference

Json = dict[str, Any]

_ROOM = "/private/module/custom_tables/chatroom/{chatroom_id}"
_RECORDS = f"{_ROOM}/tables/{{table_id}}/records"
_OF_A_TABLE = {
    "list": ("get", ""),
    "count": ("get", "/count"),
    "get": ("get", "/{record_id}"),
    "create": ("post", ""),
    "update": ("patch", "/{record_id}"),
    "delete": ("delete", "/{record_id}"),
    "bulk_create": ("post", "/bulk"),
    "bulk_update": ("patch", "/bulk"),
    "bulk_upsert": ("post", "/bulk/upsert"),
    "bulk_delete": ("post", "/bulk/delete"),
}
_EXECUTE = f"{_ROOM}/commands/{{command_id}}/execute"
_AGENT_TOOL = "/private/agent_tools/{chatroom_id}/{agent_tool_name}"
_OF_THE_ROOM = {"query": f"{_ROOM}/query", "upload": f"{_ROOM}/attachments"}
# The general schemas that only hold records.
_HOLDERS = ("Listing_RecordOut_", "BulkRecords", "BulkChanges", "BulkWritten")
_SUFFIXES = ("Record", "Values", "New", "Changes", "Inputs", "Output", "Result")


def room_document(caller: Caller, access: RoomAccess) -> Json:
    """It has only the operations that this credential may call, and the columns that its person may see."""
    builder, reader = _Builder(caller, access), Reader(access)
    for table in filter(reader.can_read, reader.snapshot.tables):
        builder.add_table(reader, reader.visible(table))
    for runnable in load_commands(access):
        builder.add_command(runnable)
    for name, path in _OF_THE_ROOM.items():
        builder.add("post", path, {}, {"operationId": name, "tags": ["Room"]}, {})
    general, title = _general(), Chatroom.objects.values_list("name", flat=True).get(id=access.room_id)
    return {
        "openapi": general["openapi"],
        "info": {"title": title, "version": general["info"]["version"]},
        "paths": builder.paths,
        "components": {**general["components"], "schemas": builder.used_schemas()},
    }


class _Builder:
    def __init__(self, caller: Caller, access: RoomAccess) -> None:
        self.caller, self.access = caller, access
        self.paths: dict[str, Json] = {}
        self.schemas: dict[str, JsonSchema] = {**_general()["components"]["schemas"], **shapes.SHARED}
        self.stems: set[tuple[str, str]] = set()
        self.may_call = cache(self._may_call)

    def add_table(self, reader: Reader, table: SnapshotTable) -> None:
        slug, stem = self._names("table", table.name, table.id)
        self.schemas[f"{stem}Values"] = shapes.read_values(reader, table)
        self.schemas[f"{stem}New"] = shapes.written_values(reader, table, is_new=True)
        self.schemas[f"{stem}Changes"] = shapes.written_values(reader, table, is_new=False)
        self.schemas[f"{stem}Record"] = self._filled("RecordOut", values=reference(f"{stem}Values"))
        keys = [table.value_keys[column.id] for column in table.columns if can_be_key(column)]
        key = {"type": "string", "enum": keys}
        writes = can_write(self.access, table) and reader.holds(table, table.write_rule, ROW) != NEVER
        for verb, (method, ending) in _OF_A_TABLE.items():
            if method != "get" and not (writes and (keys or verb != "bulk_upsert")):
                continue
            values = reference(stem + ("New" if verb.endswith("create") else "Changes"))
            typed = {name: self._filled(name, values=values) for name in ("RecordValues", "BulkRecord", "BulkChange")}
            typed |= {name: self.schemas[name] for name in _HOLDERS}
            typed["BulkUpsert"] = self._filled("BulkUpsert", key={"anyOf": [key, {"type": "array", "items": key}]})
            typed["RecordOut"] = reference(f"{stem}Record")
            named = {"operationId": f"{verb}_{slug}", "tags": [table.name]}
            self.add(method, _RECORDS + ending, {"table_id": table.id}, named, typed)

    def add_command(self, runnable: Runnable) -> None:
        command = runnable.command
        try:
            compilation = runnable.compilation
        except Refusal:
            # It no longer fits its tables, so it cannot be run.
            return
        if self.access.read_only and (compilation.body.writes or compilation.body.sends):
            return
        slug, stem = self._names("command", command.name, command.id)
        output = runnable.output_schema
        self.schemas[f"{stem}Inputs"] = shapes.command_inputs(runnable)
        self.schemas[f"{stem}Output"] = output if output["properties"] else nullable(output)
        result = self._filled("RunResult", output=reference(f"{stem}Output"))
        self.schemas[f"{stem}Result"] = result | {"required": [*result["required"], "output"]}
        body = {"type": "object", "properties": {"inputs": reference(f"{stem}Inputs")}, "required": ["inputs"]}
        typed = {"Inputs": body, "AgentCall": body, "RunResult": reference(f"{stem}Result")}
        about = {"summary": command.name, "description": command.description, "tags": ["Commands"]}
        self.add("post", _EXECUTE, {"command_id": command.id}, about | {"operationId": f"execute_{slug}"}, typed)
        if command.agent_enabled:
            tool = {"agent_tool_name": command.agent_tool_name}
            self.add("post", _AGENT_TOOL, tool, about | {"operationId": f"run_{slug}"}, typed)

    def add(self, method: str, path: str, known: Json, named: Json, typed: Mapping[str, JsonSchema]) -> None:
        """`known` fills in parameters of the path, and `typed` takes the place of general schemas."""
        if not self.may_call(method, path):
            return
        known = {**known, "chatroom_id": self.access.room_id}
        general = _general()["paths"][path][method]
        operation = _replaced(general, typed) | named
        operation["parameters"] = [each for each in general["parameters"] if each["name"] not in known]
        if "202" in general["responses"]:
            # A run that waits has no output yet.
            operation["responses"]["202"] = general["responses"]["202"]
        self.paths.setdefault(_with_values(path, lambda name: known.get(name, f"{{{name}}}")), {})[method] = operation

    def used_schemas(self) -> dict[str, JsonSchema]:
        used, waiting = {}, set(_references(self.paths))
        while waiting:
            name = waiting.pop()
            used[name] = self.schemas[name]
            waiting |= {each for each in _references(used[name]) if each not in used}
        return dict(sorted(used.items()))

    def _may_call(self, method: str, path: str) -> bool:
        """Asks the route's own policies about the credential."""
        example = _with_values(path, lambda name: 1 if name == "record_id" else UUID(int=0))
        view = resolve(example).func.cls()  # type: ignore[attr-defined]
        view.request = SimpleNamespace(method=method.upper(), auth=self.caller)
        try:
            return all(each().has_permission(view.request, view) for each in (HasAcceptedCredential, KeyAllowsMethod))
        except Refusal:
            return False

    def _filled(self, name: str, **properties: JsonSchema) -> JsonSchema:
        schema = {key: value for key, value in self.schemas[name].items() if key != "title"}
        return schema | {"properties": schema["properties"] | properties}

    def _names(self, kind: str, name: str, thing_id: UUID | str) -> tuple[str, str]:
        """For operations and for schemas. A name that ASCII cannot spell, or that is taken, gets a part of its id."""
        words = re.findall("[a-z0-9]+", slugify(name))
        if not words or words[0][0].isdigit():
            words.insert(0, kind)
        stem = "".join(map(str.capitalize, words))
        is_spelled = len(slugify(name)) == len(slugify(name, allow_unicode=True)) > 0
        is_general = any(stem + each in _general()["components"]["schemas"] for each in _SUFFIXES)
        if not is_spelled or is_general or (kind, stem.lower()) in self.stems:
            words.append(UUID(str(thing_id)).hex[-8:])
            stem += words[-1].capitalize()
        self.stems.add((kind, stem.lower()))
        return "_".join(words), stem


@cache
def _general() -> Json:
    general: Json = json.loads_trusted(openapi.document().decode())
    return general


def _with_values(path: str, value_of: Callable[[str], object]) -> str:
    return re.sub(r"\{(\w+)\}", lambda found: str(value_of(found[1])), path)


def _replaced(node: Any, typed: Mapping[str, JsonSchema]) -> Any:
    """A copy in which each reference to a schema of `typed` is that schema."""
    if isinstance(node, list):
        return [_replaced(each, typed) for each in node]
    if not isinstance(node, dict):
        return node
    if (name := _referred_to(node)) in typed:
        return _replaced({key: each for key, each in typed[name].items() if key != "title"}, typed)
    return {key: _replaced(each, typed) for key, each in node.items()}


def _references(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and (name := _referred_to(node)):
        yield name
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _references(child)


def _referred_to(node: Json) -> str:
    """A column may be named `$ref` too, but then it holds a schema."""
    target = node.get("$ref")
    return target.removeprefix(COMPONENTS) if isinstance(target, str) else ""
