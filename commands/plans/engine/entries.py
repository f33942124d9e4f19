"""Reads a plan into entries, one for each thing that it names. Nothing here asks the database."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.expressions import did_you_mean
from chatrooms.tables.schemas import MAX_NAME
from commands.plans.engine.problems import Problems
from commands.plans.parts.base import PARTS, Part, Thing
from commands.plans.parts.tables import COLUMNS, TABLES
from commands.plans.references import without_literals
from commands.plans.schemas import Object

MAX_RECORDS = 10_000
_FILE_KEYS = ("format", "version", "room", "left_out")


@dataclass(eq=False)
class Entry:
    part: Part
    path: str
    name: str
    given: Object = field(default_factory=dict)
    """The keys to save."""
    written: Object = field(default_factory=dict)
    table: "Entry | None" = None
    was: str | None = None
    remove: bool = False
    key: str | None = None
    """Its key in a room file."""
    adjust: Callable[[Object, Object], Object] | None = None
    """Makes the keys to save from the thing as it is, and from those that were given."""

    thing_id: str = ""
    old_name: str | None = None
    """Set when it stands for a thing that exists."""
    old: Thing | None = None
    new: Thing | None = None
    held: Object = field(default_factory=dict)
    """What was saved at first in place of some of its values."""
    converts: bool = False
    is_late: bool = False
    """It is removed after the plan's writes."""
    failed: bool = False

    @property
    def table_id(self) -> str:
        return self.table.thing_id if self.table else ""

    @property
    def old_value(self) -> Object | None:
        return self.old.value if self.old else None

    @property
    def is_new(self) -> bool:
        return self.old_name is None and not self.remove

    @property
    def is_renamed(self) -> bool:
        return self.part.name_key == "name" and not self.remove and self.old_name not in (None, self.name)

    @property
    def is_structure(self) -> bool:
        return self.part in (TABLES, COLUMNS) and not self.remove

    @property
    def label(self) -> str:
        return self.part.label(self.table.name if self.table else "", self.given | {self.part.name_key: self.name})


@dataclass
class Draft:
    """A plan whose outline has been checked."""

    title: str = ""
    entries: list[Entry] = field(default_factory=list)
    records: dict[Entry, list[Object]] = field(default_factory=dict)
    """The records of each table's entry."""
    run: list[Any] = field(default_factory=list)
    is_file: bool = False
    """It describes whole tables, in their columns' order, and things that some room has already accepted."""

    def run_names(self, name: str) -> bool:
        """Whether the steps to run once may use a table or column of this name."""
        return json.dumps_text(name)[1:-1] in self._run_text

    @cached_property
    def _run_text(self) -> str:
        return json.dumps_text(self.run)

    def of(self, part: Part) -> list[Entry]:
        return [entry for entry in self.entries if entry.part is part]


def read_plan(plan: Any, problems: Problems) -> Draft:
    draft = Draft()
    if not isinstance(plan, dict):
        problems.add("", INVALID_REQUEST(_("A plan is an object, with keys such as `tables` and `commands`.")))
        return draft
    # Whoever calls, only what a REST body could hold gets through.
    plan = json.loads(json.dumps(plan))
    sections = [part for part in PARTS.values() if not part.in_table]
    _check_keys(plan, [*(part.section for part in sections), "title", "run"], "", problems, also=_FILE_KEYS)
    if plan.get("title") is not None:
        draft.title = _name(plan, "title", "", problems) or "" if plan["title"] else ""
    for part in sections:
        _read_list(draft, part, plan, None, problems)
    draft.run = _list(plan, "run", "", MAX_RECORDS, problems)
    if sum(map(len, draft.records.values())) > MAX_RECORDS:
        message = _("A plan can bring at most {limit:,} records. Import the rest from a file.")
        problems.add("tables", INVALID_REQUEST(message.format(limit=MAX_RECORDS)))
        draft.records = {}
    return draft


def _read_list(draft: Draft, part: Part, holder: Object, table: Entry | None, problems: Problems) -> None:
    within = table.path if table else ""
    for index, written in enumerate(_list(holder, part.section, within, part.most, problems)):
        _read_entry(draft, part, written, f"{_at(within, part.section)}[{index}]", table, problems)


def _read_entry(draft: Draft, part: Part, written: Any, path: str, table: Entry | None, problems: Problems) -> None:
    if not isinstance(written, dict):
        problems.add(path, INVALID_REQUEST(_("This must be an object.")))
        return
    own = [*part.required, *part.defaults, *part.options]
    inner = [each for each in PARTS.values() if each.in_table] if part is TABLES else []
    naming = [] if part.is_single else [part.name_key, *(["was"] if part.name_key == "name" else [])]
    known = [*naming, "remove", *own, *(each.section for each in inner), *(["records"] if inner else [])]
    _check_keys(written, known, path, problems, also=["key"])
    name = "" if part.is_single else _name(written, part.name_key, path, problems)
    was = _name(written, "was", path, problems) if "was" in naming and written.get("was") is not None else ""
    if not isinstance(remove := written.get("remove", False), bool):
        problems.add(f"{path}.remove", INVALID_REQUEST(_("This must be true or false.")))
        return
    if name is None or was is None:
        return
    given = part.tidied({key: written[key] for key in own if key in written})
    given |= {} if part.is_single else {part.name_key: name}
    key = written["key"] if isinstance(written.get("key"), str) else None
    entry = Entry(part, path, name, given, written, table, was or None, remove, key)
    draft.entries.append(entry)
    if inner and not remove:
        _read_table(draft, entry, inner, problems)


def _read_table(draft: Draft, table: Entry, parts: list[Part], problems: Problems) -> None:
    written = table.written
    for part in parts:
        if not part.is_single:
            _read_list(draft, part, written, table, problems)
        elif part.section in written:
            single = {"remove": True} if written[part.section] is None else written[part.section]
            _read_entry(draft, part, single, f"{table.path}.{part.section}", table, problems)
    records = _list(written, "records", table.path, MAX_RECORDS, problems)
    if odd := [index for index, record in enumerate(records) if not isinstance(record, dict)]:
        problems.add(f"{table.path}.records[{odd[0]}]", INVALID_REQUEST(_("This must be an object.")))
    elif records:
        draft.records[table] = records


def _check_keys(written: Object, known: list[str], path: str, problems: Problems, also: Collection[str]) -> None:
    for key in written:
        if key not in known and key not in also and not problems.is_full:
            in_table = key == "records" or any(part.section == key and part.in_table for part in PARTS.values())
            hint = _("It goes inside a table.") if in_table and not path else did_you_mean(key[:MAX_NAME], known)
            message = _("There is no key named {key} here.").format(key=key[:MAX_NAME])
            problems.add(_at(path, key[:MAX_NAME]), INVALID_REQUEST(message, hint=hint), error="unknown_key")


def _name(written: Object, key: str, path: str, problems: Problems) -> str | None:
    name = written.get(key)
    if isinstance(name, str) and 0 < len(name.strip()) <= MAX_NAME:
        return without_literals(name.strip())
    problems.add(_at(path, key), INVALID_REQUEST(_("Give a text of 1 to {limit} characters.").format(limit=MAX_NAME)))
    return None


def _list(holder: Object, key: str, path: str, most: int, problems: Problems) -> list[Any]:
    items = [] if holder.get(key) is None else holder[key]
    if isinstance(items, list) and len(items) <= most:
        return items
    problems.add(_at(path, key), INVALID_REQUEST(_("This must be a list of at most {limit:,}.").format(limit=most)))
    return []


def _at(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key
