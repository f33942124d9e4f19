"""The files that a waiting run would attach, such as a receipt. No record has them yet, so the run grants them."""

from uuid import UUID

from django.http import FileResponse
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.attachments import file_response
from chatrooms.tables.models import Attachment
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.writes.runs.listing import get_run
from chatrooms.tables.writes.schemas import RunOut


def files_to_approve(access: RoomAccess, run: RunOut) -> dict[str, str]:
    """Names by id, from the effects as this person sees them. An approver gets all, and the sender their uploads."""
    snapshot, names = room_snapshot(access), dict[str, str]()
    for effect in run.effects if run.can_decide or run.can_withdraw else ():
        if effect.after and effect.table_id in snapshot.table_ids:
            table = snapshot.table(effect.table_id)
            for key in (table.value_keys[column.id] for column in table.stored_columns if column.kind.holds_files):
                had = (effect.before or {}).get(key) or ()
                names |= {str(file["id"]): file["name"] for file in effect.after.get(key) or () if file not in had}
    if run.can_decide or not names:
        return names
    own = Attachment.objects.filter(id__in=names, uploader=access.user_id)
    return {str(file_id): name for file_id, name in own.values_list("id", "name")}


def download_file(access: RoomAccess, run_id: UUID, file_id: UUID) -> FileResponse:
    if str(file_id) not in files_to_approve(access, get_run(access, run_id)):
        raise NOT_FOUND(_("This run has no such file waiting."))
    return file_response(file_id)
