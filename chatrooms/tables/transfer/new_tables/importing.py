"""Makes the tables and loads their records, as one run: all of them or none."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any

from django.db import transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST, NAME_CONFLICT, TOO_LARGE
from chatrooms.core.errors.transfer import COLUMN_MISMATCH
from chatrooms.core.errors.writes import CONSTRAINT_VIOLATION
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes.drafts import free_name, proposed_snapshot, require_free_name
from chatrooms.tables.changes.tables import create_tables
from chatrooms.tables.limits import FAULTS_LISTED
from chatrooms.tables.reads.descriptions import describe_table
from chatrooms.tables.reads.keys import key_column
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.schemas import MAX_NAME, TableSpec
from chatrooms.tables.transfer import limits, mappings, progress
from chatrooms.tables.transfer.filling import PREVIEW_ROWS, Filling
from chatrooms.tables.transfer.new_tables.parts import Part, file_name, sheets_of
from chatrooms.tables.transfer.new_tables.suggesting import suggest
from chatrooms.tables.transfer.schemas import (
    ImportedTable,
    ImportedTables,
    ImportManyOptions,
    ImportOptions,
    ImportReport,
    TableChoice,
)
from chatrooms.tables.writes.edits.bulk import Staged
from chatrooms.tables.writes.edits.faulty_rows import named_rows
from chatrooms.tables.writes.edits.initial_load import Load, load_tables
from chatrooms.tables.writes.edits.keyed_rows import key_name
from chatrooms.tables.writes.engine.record_ids import move_ids_on


def import_new_table(access: RoomAccess, file: IO[bytes], options: ImportOptions) -> ImportedTable | ImportReport:
    """Makes a table with inferred types. A preview gives the report alone."""
    (report,) = reports_of(import_parts(access, [Part(file, options)]))
    if report.table_id is None:
        return report
    snapshot = room_snapshot(refreshed(access))
    return ImportedTable(**dict(describe_table(access, snapshot, snapshot.table(report.table_id))), imported=report)


def import_many(access: RoomAccess, files: Sequence[IO[bytes]], options: ImportManyOptions) -> ImportedTables:
    access.require_writable()
    shared = {"preview": options.preview, "suggest": options.suggest}
    parts = [
        Part(_named_file(files, each.file), ImportOptions(**each.model_dump(exclude={"file"}), **shared), place)
        for place, each in enumerate(options.tables or every_sheet(files), start=1)
    ]
    reports = reports_of(import_parts(access, parts))
    return ImportedTables(
        status="preview" if options.preview else "succeeded", run_id=reports[0].run_id, tables=reports
    )


def every_sheet(files: Sequence[IO[bytes]]) -> list[TableChoice]:
    _require_few(len(files))
    if sum(file.seek(0, io.SEEK_END) for file in files) > limits.MAX_TEXT_BYTES:
        raise TOO_LARGE(
            _("The files may have at most {size} MB in all.").format(size=limits.MAX_TEXT_BYTES // limits.MB)
        )
    found: list[TableChoice] = []
    for place, file in enumerate(files, start=1):
        found += [TableChoice(file=f"#{place}", sheet=sheet) for sheet in sheets_of(file)]
        _require_few(len(found))
    return found


def import_parts(access: RoomAccess, parts: Sequence[Part], source: str = "api") -> list[Part]:
    """Gives each part its report or its refusal. Nothing is written if any has a refusal. Empty sheets are left out."""
    access.require_writable()
    with ExitStack() as stack:
        for count, part in enumerate(parts, start=1):
            part.read(stack)
            _require_few_rows(_sound(parts[:count]))
        kept = [
            part for part in parts if not (part.options.sheet and part.refusal and "is_empty" in part.refusal.extra)
        ]
        kept = kept or list(parts)
        _name(room_snapshot(access), kept)
        if kept[0].options.suggest:
            suggest(access, _sound(kept))
        specs = _specs(kept)
        if kept[0].options.preview:
            _rehearse(access, specs)
        elif _sound(kept) == kept:
            _load(access, specs, source)
    return kept


def reports_of(parts: Sequence[Part]) -> list[ImportReport]:
    """Raises the first refusal. Among several parts, it says whose it is."""
    for part in parts:
        if (refusal := part.refusal) and len(parts) == 1:
            raise refusal
        if refusal:
            place = {"file": part.file_name, "part": part.place}
            raise refusal.kind(f"{part.origin}: {refusal.message}", **refusal.extra | place)
    return [part.report for part in parts if part.report]


def _sound(parts: Sequence[Part]) -> list[Part]:
    return [part for part in parts if part.refusal is None]


def _require_few(count: int) -> None:
    if count > limits.MAX_TABLES:
        raise TOO_LARGE(_("One import may have at most {most} files or sheets.").format(most=limits.MAX_TABLES))


def _require_few_rows(parts: Sequence[Part]) -> None:
    if sum(part.study.row_count for part in parts) > limits.MAX_ROWS:
        raise TOO_LARGE(_("One import may have at most {rows} rows in all.").format(rows=f"{limits.MAX_ROWS:,}"))


def _named_file(files: Sequence[IO[bytes]], name: str) -> IO[bytes]:
    for place, file in enumerate(files, start=1):
        if name in (f"#{place}", file_name(file)):
            return file
    raise INVALID_REQUEST(f"`tables` names the file '{name}', which was not sent.", parameter="tables")


def _name(snapshot: Snapshot, parts: Sequence[Part]) -> None:
    """A name that was given must be free. One that comes from a file is numbered until it is."""
    taken = {table.name for table in snapshot.tables}
    for part in sorted(_sound(parts), key=lambda part: not part.options.name):
        with part.noting_refusal():
            if part.options.name:
                require_free_name(snapshot, part.name)
            if part.options.name in taken:
                raise NAME_CONFLICT(_("Two of these tables are named {name}.").format(name=part.name))
        part.name = free_name(taken, part.name)
        taken.add(part.name)


def _specs(parts: Sequence[Part]) -> dict[Part, TableSpec]:
    specs = {}
    for part in _sound(parts):
        with part.noting_refusal():
            for at in part.study.wanted_positions:
                if COLUMN_TYPES[part.type_at(at)].holds_link:
                    part.choose(at, table=_linked_name(part, at, parts))
            if part.options.suggest and not part.options.nulls:
                part.study.layout.options.nulls = "blank"
            specs[part] = part.spec()
    # A part that links to a refused one waits for it, with neither a report nor a refusal.
    while waiting := [part for part, spec in specs.items() if _links_to(spec, set(parts) - specs.keys())]:
        specs = {part: spec for part, spec in specs.items() if part not in waiting}
    return specs


def _links_to(spec: TableSpec, parts: set[Part]) -> bool:
    return any(column.table == part.name for column in spec.columns for part in parts)


def _linked_name(part: Part, position: int, parts: Sequence[Part]) -> str:
    wanted = part.choices[position].table or part.name
    if not (wanted.startswith("#") and wanted[1:].isdigit()):
        return wanted
    for other in parts:
        if wanted == f"#{other.place}":
            return other.name
    message = _("{column} links to a table that is not part of this import.")
    raise COLUMN_MISMATCH(message.format(column=part.name_at(position)))


def _fillings(access: RoomAccess, snapshot: Snapshot, parts: Sequence[Part]) -> dict[Part, Filling]:
    tables, beside = {table.name: table for table in snapshot.tables}, dict[str, Filling]()
    for part in parts:
        table, study = tables[part.name], replace(part.study, choices=part.choices)
        targets = dict(zip(study.wanted_positions, table.columns, strict=True))
        beside[table.id] = Filling(access, snapshot, table, study, targets, beside=beside)
    return dict(zip(parts, beside.values(), strict=True))


def _rehearse(access: RoomAccess, specs: dict[Part, TableSpec]) -> None:
    """Reads every row, for tables that do not exist."""
    for part, filling in _fillings(access, proposed_snapshot(access, list(specs.values())), list(specs)).items():
        with part.noting_refusal():
            rows = filling.rows()
            first = list(islice(rows, PREVIEW_ROWS))
            _refuse_repeats(filling, chain(first, rows))
            part.report = _report(part, filling, Staged(None, "succeeded", part.study.row_count), first)


def _load(access: RoomAccess, specs: dict[Part, TableSpec], source: str) -> None:
    with transaction.atomic():
        create_tables(access, list(specs.values()))
        access = refreshed(access)
        fillings = _fillings(access, room_snapshot(access), list(specs))
        loads = []
        for part, filling in fillings.items():
            with part.noting_refusal():
                counters = {filling.targets[at].id: each.last for at, each in part.numberings.items()}
                rows = progress.counted("saving", filling.rows())
                loads.append(Load(filling.table, filling.table.columns, _with_ids(part, filling, rows), counters))
        try:
            if len(loads) == len(fillings):
                run_id = load_tables(access, loads, ", ".join(part.name for part in specs)[:MAX_NAME], source).run_id
        except Refusal as refusal:
            # The database says that a value is repeated, but not in which row.
            for part, filling in fillings.items() if refusal.kind == CONSTRAINT_VIOLATION else ():
                with part.noting_refusal():
                    _refuse_repeats(filling, filling.rows())
            if not any(part.refusal for part in specs):
                raise
        if any(part.refusal for part in specs):
            transaction.set_rollback(True)
            return
        for part, filling in fillings.items():
            move_ids_on(filling.table)
            keys = [filling.targets[at] for at in part.keys if at in filling.targets]
            mappings.remember(filling, keys, numbers="keep" if part.numberings else None)
            part.report = _report(part, filling, Staged(run_id, "succeeded", part.study.row_count), [])


def _with_ids(part: Part, filling: Filling, rows: Iterator[tuple[Any, ...]]) -> Iterator[Sequence[Any]]:
    """A record's id is its position in its file, so links need no look-up in the database."""
    links = [at for at, column in enumerate(filling.table.columns, start=1) if column.link_table_id in filling.beside]
    try:
        for record_id, values in enumerate(rows, start=1):
            row = [record_id, *values]
            for at in links:
                row[at] = row[at] and abs(row[at])
            yield row
    except Refusal as refusal:
        part.refusal = refusal
        raise


def _refuse_repeats(filling: Filling, rows: Iterator[tuple[Any, ...]]) -> None:
    table = filling.table
    groups = [
        *([column] for column in table.columns if column.unique),
        *(list(map(table.column, ids)) for ids in table.unique_together),
    ]
    seen = [([(table.columns.index(each), each.kind.is_number) for each in group], set[Any]()) for group in groups]
    repeats = defaultdict[int, list[int]](list)
    for position, row in enumerate(rows, start=1):
        for index, (places, keys) in enumerate(seen):
            key = tuple(Decimal(row[at]) if is_number and row[at] is not None else row[at] for at, is_number in places)
            if key in keys and None not in key:
                repeats[index].append(position)
            keys.add(key)
    for index, positions in repeats.items():
        message = _("An earlier row has the same {key}, which is the key.").format(key=key_name(groups[index]))
        refusal = CONSTRAINT_VIOLATION(message, **named_rows(positions[:FAULTS_LISTED], len(positions)))
        raise filling.in_file(refusal, groups[index])


def _report(part: Part, filling: Filling, staged: Staged, first_rows: Sequence[Sequence[Any]]) -> ImportReport:
    report, label = filling.report(staged, first_rows), label_column(filling.table)
    report.label, report.missed_links = label.name if label else None, part.missed_links
    for described in report.columns:
        at = described.position - 1
        if at in part.numberings:
            described.next_number = part.numberings[at].next
        if (column := filling.targets.get(at)) and column.link_table_id:
            key = key_column(filling.snapshot.table(column.link_table_id), column, part.choices[at].key)
            described.key = key.name if key else None
    return report
