"""Finds the thing in the room that each entry of a plan stands for."""

from collections import defaultdict
from collections.abc import Iterator

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST, NAME_CONFLICT
from chatrooms.expressions import did_you_mean
from commands.plans.engine.entries import Draft, Entry
from commands.plans.engine.work import Work
from commands.plans.parts.base import PARTS, Part
from commands.plans.parts.tables import TABLES


def match(work: Work, draft: Draft) -> None:
    """An entry that already has a `thing_id` keeps it, if that thing is still there."""
    for entries in _siblings(draft):
        part, table = entries[0].part, entries[0].table
        if table and table.failed:
            for entry in entries:
                entry.failed = True
            continue
        try:
            names = {} if table and table.is_new else part.names(work.access, entries[0].table_id)
        except Refusal as refusal:
            for entry in entries:
                entry.failed = True
            work.refuse(entries[0], refusal)
            continue
        if part.name_key != "name":
            # It goes by the name of another kind of thing, which the plan may rename.
            renamed = {e.old_name: e.name for e in draft.entries if e.part.kind == part.name_key and e.is_renamed}
            names = {id_: renamed.get(name, name) for id_, name in names.items()}
        _Siblings(work, part, names, draft.is_file).match(entries)
    for table in [entry for entry in draft.of(TABLES) if entry.remove and not entry.failed]:
        with work.attempt(table):
            draft.entries += _going_with(work, table)
    # To remove a rule that is not there is no fault.
    draft.entries[:] = [entry for entry in draft.entries if entry.failed or entry.thing_id or not entry.remove]


def _going_with(work: Work, table: Entry) -> list[Entry]:
    """A removed table keeps its columns and rules, but what it sets off is removed."""
    part = PARTS["trigger"]
    names = (
        part.names(work.access, table.thing_id) if part.ids_of(work.access, [work.before.table(table.thing_id)]) else {}
    )
    return [
        Entry(part, table.path, name, table=table, remove=True, thing_id=id_, old_name=name)
        for id_, name in names.items()
    ]


def _siblings(draft: Draft) -> Iterator[list[Entry]]:
    groups = defaultdict(list)
    for entry in draft.entries:
        groups[entry.part, entry.table].append(entry)
    yield from sorted(groups.values(), key=lambda group: (group[0].part is not TABLES, group[0].part.stage))


class _Siblings:
    """The things of one kind in a room, or in one table."""

    def __init__(self, work: Work, part: Part, names: dict[str, str], is_file: bool) -> None:
        self.work, self.part, self.names, self.is_file = work, part, names, is_file
        self.free = defaultdict[str, list[str]](list)
        for id_, name in names.items():
            self.free[self._folded(name)].append(id_)

    def match(self, entries: list[Entry]) -> None:
        for entry in entries:
            known, entry.thing_id = entry.thing_id, ""
            if known in self.names and known in self.free[self._folded(self.names[known])]:
                self._take(entry, known)
        for entry in entries:
            if entry.was and not entry.thing_id and (ids := self.free[self._folded(entry.was)]):
                self._take(entry, ids[0])
        # A removal frees its name for another entry.
        for removes in (True, False):
            by_name = defaultdict(list)
            for entry in entries:
                if entry.remove is removes and not entry.thing_id:
                    by_name[self._folded(entry.name)].append(entry)
            for name, namesakes in by_name.items():
                paired = self.part.pair(self.work.access, [each.given for each in namesakes], [*self.free[name]])
                for entry, id_ in zip(namesakes, paired, strict=True):
                    if id_:
                        self._take(entry, id_)
        seen = set[str]()
        for entry in entries:
            if refusal := self._fault(entry, seen):
                self.work.refuse(entry, refusal)

    def _take(self, entry: Entry, id_: str) -> None:
        entry.thing_id, entry.old_name = id_, self.names[id_]
        self.free[self._folded(self.names[id_])].remove(id_)

    def _fault(self, entry: Entry, seen: set[str]) -> Refusal | None:
        part, name = self.part, self._folded(entry.name)
        if not entry.thing_id and (entry.was or entry.remove) and not part.is_single:
            wanted = entry.was or entry.name
            fault = {"path": "was" if entry.was else part.name_key, "error": f"unknown_{part.kind}"}
            message = _("There is nothing named {name} to rename or remove.").format(name=wanted)
            hint = did_you_mean(wanted, self.names.values())
            return INVALID_REQUEST(errors=[fault | {"message": message, "hint": hint}])
        if entry.remove:
            return None
        if name in seen and not (part.has_namesakes and (self.is_file or part.name_key != "name" or entry.thing_id)):
            return NAME_CONFLICT(_("The plan has the name {name} twice.").format(name=entry.name), path="name")
        seen.add(name)
        if entry.is_renamed and self.free[name]:
            message = _("Something else is already named {name}.").format(name=entry.name)
            return NAME_CONFLICT(message, path="name", hint=_("Rename or remove that one too."))
        given = part.completed(entry.given)
        if entry.is_new and (missing := [key for key in part.required if given.get(key) is None]):
            message, hint = _("A new one needs `{key}`."), None
            if near := [each for each in self.names.values() if each.casefold() == entry.name.casefold()]:
                hint = did_you_mean(entry.name, near)
            elif self.names and part.name_key == "name":
                hint = _("To change one that exists, give its name, or its old name as `was`.")
            faults = [{"path": key, "error": "missing_key", "message": message.format(key=key)} for key in missing]
            return INVALID_REQUEST(errors=[fault | {"hint": hint} for fault in faults])
        return None

    def _folded(self, name: str) -> str:
        return name.lower() if self.part.ignores_case else name
