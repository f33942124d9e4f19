"""A table remembers how each shape of file went in. The choices come back only for a file with the same headers."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any

from chatrooms.core.errors import Refusal
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.transfer.files.layout import find_layout, folded
from chatrooms.tables.transfer.files.sources import Source, open_source
from chatrooms.tables.transfer.filling import Filling
from chatrooms.tables.transfer.models import ImportMapping
from chatrooms.tables.transfer.schemas import ImportOptions

_KEPT_FOR_A_TABLE = 5
# These are about one file, and the next may differ.
_FORGOTTEN = {"name", "label", "sheet", "last_row", "uncalculated", "preview", "suggest", "remembered"}


def remember(filling: Filling, keys: Sequence[SnapshotColumn], **more: Any) -> None:
    study = filling.study
    options = study.layout.options.model_dump(exclude=_FORGOTTEN, exclude_defaults=True) | more
    options["key"] = [column.id for column in keys]
    options["columns"] = {
        str(at): {"column": filling.targets[at].id, "key": study.choices[at].key}
        if at in filling.targets
        else {"skip": True}
        for at in study.present_positions
    }
    headers = list(map(folded, study.layout.headers))
    earlier = list(ImportMapping.objects.filter(table_id=filling.table.id).order_by("-id"))
    kept = [each for each in earlier if sorted(each.headers) != sorted(headers)][: _KEPT_FOR_A_TABLE - 1]
    ImportMapping.objects.filter(id__in=[each.id for each in earlier if each not in kept]).delete()
    ImportMapping.objects.create(table_id=filling.table.id, headers=headers, options=options)


def recall(table: SnapshotTable, file: IO[bytes], sheet: str | None) -> ImportOptions | None:
    """Give it the table as the caller sees it. A column that has gone, or is hidden, is asked about again."""
    sources: dict[tuple[Any, ...], Source] = {}
    with ExitStack() as stack:
        for mapping in ImportMapping.objects.filter(table_id=table.id).order_by("-id"):
            options = ImportOptions(**{**mapping.options, "key": None, "columns": {}}, sheet=sheet)
            with suppress(Refusal):
                if (written := (options.encoding, options.separator, options.header_row)) not in sources:
                    sources[written] = stack.enter_context(open_source(file, options))
                headers = find_layout(sources[written], options, mapping.headers).headers
                if sorted(map(folded, headers)) == sorted(mapping.headers):
                    return ImportOptions(**options.model_dump() | _columns_now(mapping, table, headers))
    return None


def _columns_now(mapping: ImportMapping, table: SnapshotTable, headers: Sequence[str]) -> dict[str, Any]:
    """The file's columns may have changed places."""
    places = defaultdict[str, list[int]](list)
    for position, header in enumerate(headers, start=1):
        places[folded(header)].append(position)
    columns = {}
    for earlier, header in enumerate(mapping.headers):
        choice, position = mapping.options["columns"].get(str(earlier)), places[header].pop(0)
        if choice and (choice.get("skip") or choice["column"] in table.value_keys):
            columns[f"#{position}"] = {**choice, "name": headers[position - 1] or None}
    keys = mapping.options["key"]
    if keys and table.value_keys.keys() >= set(keys):
        return {"columns": columns, "key": keys}
    return {"columns": columns, "update_only": False}
