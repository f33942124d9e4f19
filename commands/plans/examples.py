"""Dry-runs commands in a room that a plan is changing."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.plans import EXAMPLE_FAILED
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes.stand_ins import stand_in
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.writes.schemas import RunResult
from commands.authoring.catalog import find_command, visible_commands
from commands.execution.loading import load_command
from commands.execution.running import dry_run_command
from commands.models import current_revisions
from commands.permissions import manages_all
from commands.plans.engine.work import Work

Failures = dict[tuple[str, str], tuple[str, int, Refusal]]
"""By the command's id and the example's inputs: the command's name, the example's place, and why it failed."""


def try_command(access: RoomAccess, name: str, inputs: Any) -> RunResult:
    """`access` is what `rehearsed` gives."""
    return _dry_run(access, str(find_command(access, name).id), inputs)


def failing_before(work: Work) -> Failures:
    work.needs_records()
    return _failing(work.access)


def _failing(access: RoomAccess) -> Failures:
    """The failing examples of the commands that the caller may dry-run."""
    failures, snapshot = {}, room_snapshot(access)
    for revision in current_revisions().filter(command__in=visible_commands(access)).order_by("name"):
        if not manages_all(access, snapshot, revision.command.table_ids):
            continue
        for place, example in enumerate(revision.definition.get("examples") or ()):
            try:
                with transaction.atomic():
                    _dry_run(access, str(revision.command_id), example["inputs"])
            except Refusal as refusal:
                if refusal.status >= 500:
                    raise
                failures[str(revision.command_id), json.dumps_text(example["inputs"])] = revision.name, place, refusal
    return failures


def check_examples(work: Work, before: Failures) -> None:
    """An example that already failed is held against the plan only if the plan changes its command."""
    work.read_new()
    changed = {e.thing_id: e for e in work.sound if e.new and not (e.old and e.old.state == e.new.state)}
    for key, (name, place, refusal) in _failing(work.access).items():
        if (entry := changed.get(key[0])) or key not in before:
            message = _("Example {number} of {command} does not run: {reason}")
            fault = EXAMPLE_FAILED(message.format(number=place + 1, command=name, reason=refusal.message))
            within = entry and entry.part.written_path(entry.written, f"definition.examples[{place}]", "")
            work.problems.add(f"{entry.path}.{within}" if entry else "commands", fault, name=name)


def _dry_run(access: RoomAccess, command_id: str, inputs: Any) -> RunResult:
    stand_in(load_command(access, command_id).compilation.body.writes, with_referrers=True)
    return dry_run_command(access, command_id, inputs)
