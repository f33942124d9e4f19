"""Imports a room file as a plan, all or nothing, or previews that."""

from collections.abc import Iterator
from functools import partial
from typing import IO

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.plans import DRIFT, INCOMPLETE_IMPORT
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.tables.sql import retries_deadlocks
from chatrooms.tables.writes.engine.record_ids import move_ids_on
from commands.plans import examples
from commands.plans.applying import told
from commands.plans.engine.carrying_out import Outcome, carry_out, prepare
from commands.plans.engine.changes import foreseen
from commands.plans.engine.entries import Draft, read_plan
from commands.plans.engine.work import Step, Work, working
from commands.plans.parts.base import Stage
from commands.plans.references import Directory, user_ids, usernames_in, with_other_users
from commands.plans.room_files.archive import open_upload
from commands.plans.room_files.origins import Origins
from commands.plans.room_files.placeholders import fill_in, missing_secrets, secret_in_words
from commands.plans.room_files.records import RecordLoader, plan_records
from commands.plans.room_files.schemas import Omissions, RoomImportOptions, RoomImportReport
from commands.plans.schemas import Object
from commands.plans.words.telling import add_words

_IN_MESSAGE = 10


@retries_deadlocks
def import_room(access: RoomAccess, upload: IO[bytes] | None, options: RoomImportOptions) -> RoomImportReport:
    access.require_manager()
    access.require_writable()
    if upload is None:
        raise INVALID_REQUEST(_("Choose a room file, and send it as the multipart field `file`."))
    written, archive = open_upload(upload)
    archive = archive if options.records else None
    usernames = usernames_in(written).union(archive.contents.users if archive else ())
    known_users = user_ids(access, usernames, options.users)
    loader = RecordLoader(archive, known_users, options.preview) if archive else None
    try:
        with working(access, rehearse=options.preview) as work:
            report = _Import(work, written, options, loader, set(known_users)).report()
    except BaseException:
        if loader:
            loader.discard_files()
        raise
    add_words(access, [*report.changes, *report.prunable, *report.drift])
    return report


class _Import:
    def __init__(
        self, work: Work, written: Object, options: RoomImportOptions, loader: RecordLoader | None, users: set[str]
    ) -> None:
        self.work, self.written, self.options, self.loader, self.known_users = work, written, options, loader, users
        self.draft = _read(work, written, options)
        self.left_out = parse(Omissions, {"left_out": written.get("left_out", [])}).left_out
        source = written.get("room")
        self.origins = Origins(work.access, source if isinstance(source, str) else None, self.draft)

    def report(self) -> RoomImportReport:
        work, draft, options = self.work, self.draft, self.options
        if self.loader:
            work.needs_records()
        failing = examples.failing_before(work) if options.check_examples else {}
        report = self._prepare()
        if report.missing_secrets or report.missing_users:
            if not options.preview:
                raise _incomplete(report)
            return self._with_changes(report, Outcome(work, draft, foreseen(work)))
        comparison = carry_out(work, draft, self._loading(report))
        _require_no_problem(work)
        outcome = Outcome(work, draft, comparison.changes())
        if options.check_examples:
            examples.check_examples(work, failing)
            _require_no_problem(work)
        report = self._with_changes(report, outcome)
        report.fingerprint = outcome.fingerprint
        if not options.preview:
            self._keep(report, outcome)
        return report

    def _prepare(self) -> RoomImportReport:
        work, draft, prune = self.work, self.draft, self.options.prune
        self.origins.recognise(prune=prune)
        prunable = self.origins.left_over({each.key for each in self.left_out}, prune=prune)
        prepare(work, draft)
        _require_no_problem(work)
        records = plan_records(work.access, self.loader.archive) if self.loader else []
        needed = usernames_in(self.written)
        if self.loader and any(each.action == "add" for each in records):
            needed.update(self.loader.archive.contents.users)
        return RoomImportReport(
            status="preview" if self.options.preview else "imported",
            records=records,
            missing_secrets=missing_secrets(draft.entries, Directory(work.access)),
            missing_users=sorted(needed - self.known_users),
            prunable=prunable,
            left_out=self.left_out,
        )

    def _loading(self, report: RoomImportReport) -> Iterator[Step]:
        if self.loader and (names := {each.table for each in report.records if each.action == "add"}):
            yield Step(Stage.WRITES, None, partial(self.loader.load, self.work, self.draft, names), is_retried=False)

    def _with_changes(self, report: RoomImportReport, outcome: Outcome) -> RoomImportReport:
        report.changes = list(outcome.by_entry.values())
        report.unchanged = sum(1 for entry in self.work.sound if entry.old and entry not in outcome.by_entry)
        report.drift = self.origins.drift(outcome.by_entry)
        return report

    def _keep(self, report: RoomImportReport, outcome: Outcome) -> None:
        outcome.require(self.options.fingerprint)
        if report.drift and not self.options.force:
            message = _("The file would overwrite what was changed in this room since the last import: {names}")
            names = ", ".join(change.name for change in report.drift[:_IN_MESSAGE])
            drift = [change.model_dump() for change in told(self.work.access, report.drift)]
            raise DRIFT(message.format(names=names), drift=drift)
        origins = self.origins.remember(outcome)
        if outcome.changes:
            report.plan_id = outcome.record("import", origins).id
        for table in self.loader.loaded if self.loader else ():
            move_ids_on(table)


def _read(work: Work, written: Object, options: RoomImportOptions) -> Draft:
    draft = read_plan(with_other_users(written, options.users), work.problems)
    _require_no_problem(work)
    draft.is_file = True
    # In a file, `null` stands for a rule that is left out.
    draft.entries = [e for e in draft.entries if not (e.table and e.table.written.get(e.part.section, {}) is None)]
    fill_in(draft.entries, options.secrets)
    return draft


def _require_no_problem(work: Work) -> None:
    """An import answers as the first thing that was refused would have."""
    if work.problems:
        raise work.problems.refusal(work.problems.kinds[0], "problems")


def _incomplete(report: RoomImportReport) -> Refusal:
    listed = ", ".join([*map(secret_in_words, report.missing_secrets), *report.missing_users][:_IN_MESSAGE])
    message = _("The file needs secrets or people that this room lacks: {names}")
    missing = report.model_dump(include={"missing_secrets", "missing_users"})
    return INCOMPLETE_IMPORT(message.format(names=listed), **missing)
