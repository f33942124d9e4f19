"""The long jobs that hold a room's tables: telling those who wait what they are, and stopping one."""

import re
import time
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import connection
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import BUSY, NOT_FOUND
from chatrooms.core.errors.tables import STOPPED
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import Wording, for_reader
from chatrooms.tables.locks import busy, real_key
from chatrooms.tables.permissions import can_read
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.sql import fetch_all, fetch_column

STRUCTURE, TRIAL = "s", "t"
_KINDS = {
    STRUCTURE: ("structure", Wording(gettext_noop("A change of structure"))),
    TRIAL: ("trial", Wording(gettext_noop("A trial run"))),
    "i": ("import", Wording(gettext_noop("An import"))),
    "c": ("command", Wording(gettext_noop("A command"))),
    "u": ("undo", Wording(gettext_noop("An undo"))),
    "w": ("edit", Wording(gettext_noop("An edit of records"))),
}
_LETTERS = {name: letter for letter, (name, _words) in _KINDS.items()}
_LONG_SECONDS = 0.25
_STOPPING_SECONDS = 5
_STOPPED = Wording(gettext_noop("A manager stopped this before it finished. Nothing was changed."))


@dataclass(frozen=True)
class LongJob:
    """A long job, with only the details that one person may know."""

    id: str
    kind: str
    title: str
    tables: list[str]
    user_name: str | None
    started_at: datetime

    @property
    def sentence(self) -> str:
        what = self.title
        if self.tables:
            what = _("{job} ({tables})").format(job=what, tables=", ".join(self.tables))
        if self.user_name:
            return _("{job}, started by {name}, is running.").format(job=what, name=self.user_name)
        return _("{job} is running.").format(job=what)


def letter_of(run_kind: str, is_dry_run: bool = False) -> str:
    """What `writes_label` calls such a run."""
    return TRIAL if is_dry_run else _LETTERS.get(run_kind, "w")


def long_jobs(access: RoomAccess) -> list[LongJob]:
    """Oldest first. Who started a write is told only to those who may read a table that it writes."""
    rows = fetch_all(
        "SELECT id, kind, user_id, since, written_keys FROM writes_jobs()"
        " WHERE room_id = %s AND since < clock_timestamp() - make_interval(secs => %s) ORDER BY since",
        [access.room_id, _LONG_SECONDS],
    )
    if not rows:
        return []
    readable = [table for table in room_snapshot(access).tables if can_read(access, table)]
    users = User.objects.in_bulk([row[2] for row in rows])
    jobs = []
    for job_id, letter, user_id, since, keys in rows:
        (kind, words), user = _KINDS[letter], users.get(user_id)
        tables = [table.name for table in readable if real_key(table.id) in keys]
        name = user.name if user and (tables or access.is_manager or user_id == access.user_id) else None
        jobs.append(LongJob(job_id, kind, for_reader(words()), tables, name, since))
    return jobs


def busy_behind(access: RoomAccess, job_id: str | None = None) -> Refusal:
    """Says which job was in the way. With no id it is the room's change of structure, of which there is only one."""
    # A key or form that only runs commands knows nothing of the room, and a failed transaction can ask nothing.
    if access.command_ids is not None or not connection.is_usable() or connection.needs_rollback:
        return busy()
    for job in long_jobs(access):
        if job.id == job_id or (job_id is None and job.kind == "structure"):
            advice = _("Nothing was changed. Try again when it ends; a manager can stop it under Runs.")
            known = {"id": job.id, "kind": job.kind, "tables": job.tables, "user_name": job.user_name}
            return BUSY(f"{job.sentence} {advice}", running=known)
    return busy()


def stop_job(access: RoomAccess, job_id: str) -> None:
    """Returns once it has ended. A cancel reaches only a statement in progress, so it is sent until then."""
    access.require_manager()
    access.require_writable()
    cancel = "SELECT pg_cancel_backend(pid) FROM writes_jobs() WHERE room_id = %s AND id = %s"
    arguments: list[UUID | str] = [access.room_id, job_id]
    if not re.fullmatch(r"\d+-\d+", job_id) or not fetch_column(cancel, arguments):
        raise NOT_FOUND(_("That job is no longer running."))
    deadline = time.monotonic() + _STOPPING_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.05)
        if not fetch_column(cancel, arguments):
            return
    raise BUSY(_("That job has not stopped yet. Try again in a moment."))


def stopped() -> Refusal:
    return STOPPED(_STOPPED())


def gave_way() -> Refusal:
    return BUSY(_("This trial was stopped so that real writes could go on. Try it again in a moment."), gave_way=True)
