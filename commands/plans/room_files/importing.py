"""Imports a room file, all or nothing. A preview is the real import, rolled back."""

from typing import IO

from django.db import transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.room_files import INCOMPLETE_IMPORT
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.tables.changes.transaction import combined_change
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.sql import retries_deadlocks
from chatrooms.tables.writes.engine.record_ids import move_ids_on
from composer.room_files.archive import open_upload
from composer.room_files.describing import describe_room, require_moderator
from composer.room_files.placeholders import fill_in, missing_secrets
from composer.room_files.references import user_ids, usernames_in, with_other_users
from composer.room_files.schemas import RoomFile, RoomImportOptions, RoomImportReport
from composer.room_files.steps.access import plan_access
from composer.room_files.steps.base import Plan, take_steps
from composer.room_files.steps.behaviour import plan_behaviour
from composer.room_files.steps.records import RecordLoader, plan_records
from composer.room_files.steps.tables import plan_tables


@retries_deadlocks
def import_room(access: RoomAccess, upload: IO[bytes] | None, options: RoomImportOptions) -> RoomImportReport:
    access.require_manager()
    access.require_writable()
    if upload is None:
        raise INVALID_REQUEST(_("Choose a room file, and send it as the multipart field `file`."))
    written, archive = open_upload(upload)
    room = parse(RoomFile, with_other_users(written, options.users))
    fill_in(room, options.secrets)
    room = parse(RoomFile, room.model_dump(warnings=False))
    archive = archive if options.records else None
    usernames = usernames_in(written)
    known_users = user_ids(access, usernames.union(archive.contents.users if archive else ()), options.users)
    loader = RecordLoader(archive, known_users, options.preview) if archive else None
    try:
        with transaction.atomic():
            report = _import(access, room, usernames, set(known_users), loader, options.preview)
            if options.preview:
                transaction.set_rollback(True)
            elif loader:
                for table in loader.loaded:
                    move_ids_on(table)
    except BaseException:
        if loader:
            loader.discard_files()
        raise
    return report


def _import(
    access: RoomAccess,
    room: RoomFile,
    usernames: set[str],
    known_users: set[str],
    loader: RecordLoader | None,
    preview: bool,
) -> RoomImportReport:
    with combined_change(access) as change:
        names = {table.name for table in room.tables}
        # All in one go, in the writers' order, so that no writer can be caught in a deadlock.
        change.lock(table.id for table in change.snapshot.tables if table.name in names)
        access = refreshed(access)
        with_triggers = {table.name for table in room.tables if table.triggers}
        require_moderator(access, [table for table in room_snapshot(access).tables if table.name in with_triggers])
        live, plan = describe_room(access, like=room), Plan()
        plan_tables(plan, room, live)
        plan_access(plan, room, live)
        plan_behaviour(plan, access, room, live)
        records = plan_records(access, loader.archive) if loader else []
        to_load = {each.table for each in records if each.action == "add"}
        needed_users = usernames.union(loader.archive.contents.users if loader and to_load else ())
        report = RoomImportReport(
            status="preview" if preview else "imported",
            changes=plan.changes,
            unchanged=plan.unchanged,
            records=records,
            missing_secrets=missing_secrets(room, live),
            missing_users=sorted(needed_users - known_users),
        )
        if report.missing_secrets or report.missing_users:
            if preview:
                return report
            missing = report.model_dump(include={"missing_secrets", "missing_users"})
            listed = ", ".join([*report.missing_secrets, *report.missing_users][:10])
            message = _("The file needs secrets or people that this room lacks: {names}")
            raise INCOMPLETE_IMPORT(message.format(names=listed), **missing)
        take_steps(access, plan.structure)
        if loader and to_load:
            loader.load(refreshed(access), room, to_load)
        take_steps(access, plan.behaviour)
        take_steps(access, plan.restrictions)
    return report
