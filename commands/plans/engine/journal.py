"""What is kept of an applied plan so that it can be undone. It holds earlier secrets, so it is sealed."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from chatrooms.core import json
from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.tables.permissions import managed_table
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.sql import execute
from commands.plans.engine.entries import Entry
from commands.plans.engine.work import Work
from commands.plans.models import AppliedPlan, KeptValue
from commands.plans.parts.base import Thing
from commands.plans.schemas import Object

SWEEP_SECONDS = 3600


@dataclass(frozen=True)
class Item:
    kind: str
    old: Thing | None
    new: Thing | None
    held: Object = field(default_factory=dict)
    converts: bool = False
    is_late: bool = False
    renamed_options: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, entry: Entry) -> "Item":
        renamed = entry.given.get("rename_options") or {}
        return cls(entry.part.kind, entry.old, entry.new, entry.held, entry.converts, entry.is_late, renamed)

    @property
    def former_options(self) -> dict[str, str]:
        """What each renamed option was called. One that two were merged into has no one former name."""
        options = (self.old and self.old.state.get("options")) or ()
        later = {option: self.renamed_options.get(option, option).strip() for option in options}
        counts = Counter(later.values())
        return {new: old for old, new in later.items() if new != old and counts[new] == 1}

    @property
    def thing(self) -> Thing:
        thing = self.new or self.old
        assert thing
        return thing


@dataclass
class Journal:
    items: list[Item]
    orders: dict[str, list[str]] = field(default_factory=dict)
    """The columns of each table that it changed, in their earlier order."""
    origins: dict[str, Object | None] = field(default_factory=dict)
    """The earlier row of each `Origin` that it wrote, by id."""

    def sealed(self) -> str:
        return seal(json.dumps_text(self))

    @classmethod
    def of(cls, plan: AppliedPlan) -> "Journal":
        written = json.loads_trusted(unseal(plan.sealed_journal))
        things = [{key: item[key] and Thing(**item[key]) for key in ("old", "new")} for item in written["items"]]
        items = [Item(**item | both) for item, both in zip(written["items"], things, strict=True)]
        return cls(**written | {"items": items})


def keep_values(work: Work, column: Thing) -> None:
    reader = Reader(work.access)
    table = managed_table(work.access, reader.snapshot, column.table_id)
    if table.column(column.id).kind.stored:
        execute(
            f"INSERT INTO {KeptValue._meta.db_table} (plan_id, column_id, record_id, value)"
            f" SELECT %s, %s, t.id, t.{column.id}::text FROM {reader.source(table)} t WHERE t.{column.id} IS NOT NULL",
            [work.id, column.id],
        )


def kept_values_sql(plan_id: UUID, column_id: str) -> str:
    kept = f"plan_id = '{plan_id}' AND column_id = '{column_id}'"
    return f"SELECT record_id AS id, value FROM {KeptValue._meta.db_table} WHERE {kept}"


def oldest_undoable() -> datetime:
    return timezone.now() - timedelta(days=settings.COMPOSER_UNDO_DAYS)


def prune() -> None:
    """Plans that are too old to undo stay in the history."""
    undoable = AppliedPlan.objects.exclude(sealed_journal="")
    undoable.filter(created_at__lt=oldest_undoable()).update(sealed_journal="")
    KeptValue.objects.exclude(plan_id__in=undoable.values("id")).delete()
