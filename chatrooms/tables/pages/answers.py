"""What a page is told after it has written records."""

from django.http import HttpResponse
from django.utils.translation import gettext as _

from chatrooms.core.web.pages import done, toast
from chatrooms.tables.writes.edits.bulk import Staged
from chatrooms.tables.writes.edits.records import Written
from chatrooms.tables.writes.schemas import RunResult

CHANGED = "records-changed"


def answer_run(written: Written | Staged | RunResult, message: str) -> HttpResponse:
    """`X-Run-Id` lets the grid offer to undo it."""
    if written.status != "succeeded":
        return toast(done(event=CHANGED), _("Sent for approval. The table changes once it is approved."))
    response = done(message, event=CHANGED)
    response["X-Run-Id"] = str(written.run_id)
    return response
