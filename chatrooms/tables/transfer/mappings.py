"""A table remembers how each shape of file went in. The choices come back for a file that has all its headers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from operator import itemgetter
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
    fitting: list[tuple[int, ImportOptions]] = []
    with ExitStack() as stack:
        for mapping in ImportMapping.objects.filter(table_id=table.id).order_by("-id"):
            options = ImportOptions(**{**mapping.options, "key": None, "columns": {}}, sheet=sheet)
            with suppress(Refusal):
                if (written := (options.encoding, options.separator, options.header_row)) not in sources:
                    sources[written] = stack.enter_context(open_source(file, options))
                headers = find_layout(sources[written], options, mapping.headers).headers
                if (added := _headers_added(mapping, headers)) is not None:
                    recalled = ImportOptions(**options.model_dump() | _columns_now(mapping, table, headers))
                    if not added:
                        return recalled
                    fitting.append((added, recalled))
    return min(fitting, key=itemgetter(0))[1] if fitting else None


def _headers_added(mapping: ImportMapping, headers: Sequence[str]) -> int | None:
    """None if the file is of another shape. Without headers, only the number of columns tells."""
    now = Counter(map(folded, headers))
    earlier = Counter(header for at, header in enumerate(mapping.headers) if str(at) in mapping.options["columns"])
    if earlier - now or (not any(mapping.headers) and len(headers) != len(mapping.headers)):
        return None
    return sum(count for header, count in (now - earlier).items() if header)


def _columns_now(mapping: ImportMapping, table: SnapshotTable, headers: Sequence[str]) -> dict[str, Any]:
    """The file's columns may have changed places."""
    places = defaultdict[str, list[int]](list)
    for position, header in enumerate(headers, start=1):
        places[folded(header)].append(position)
    columns = {}
    for earlier, header in enumerate(mapping.headers):
        if not places[header]:
            continue
        choice, position = mapping.options["columns"].get(str(earlier)), places[header].pop(0)
        if choice and (choice.get("skip") or choice["column"] in table.value_keys):
            columns[f"#{position}"] = {**choice, "name": headers[position - 1] or None}
    keys = mapping.options["key"]
    if keys and table.value_keys.keys() >= set(keys):
        return {"columns": columns, "key": keys}
    return {"columns": columns, "update_only": False}
