from django.urls import path

from chatrooms.tables.writes.pages import inbox, runs

_RUNS = "rooms/<uuid:chatroom_id>/runs"
_RUN = f"{_RUNS}/<uuid:run_id>"

app_name = "writes"
urlpatterns = [
    path("inbox", inbox.inbox, name="inbox"),
    path("inbox/digest", inbox.digest, name="inbox-digest"),
    path("inbox/read", inbox.mark_all_read, name="mark-all-read"),
    path(_RUNS, runs.run_log, name="runs"),
    path(f"{_RUNS}/stop", runs.stop, name="stop"),
    path(_RUN, runs.run_page, name="run"),
    path(f"{_RUN}/effects", runs.more_effects, name="effects"),
    path(f"{_RUN}/undo", runs.undo, name="undo"),
    path(f"{_RUN}/card", inbox.approval_card, name="approval-card"),
    path(f"{_RUN}/files/<uuid:attachment_id>", inbox.download, name="file"),
    path(f"{_RUN}/approve", inbox.approve, name="approve"),
    path(f"{_RUN}/reject", inbox.reject, name="reject"),
    path(f"{_RUN}/withdraw", inbox.withdraw, name="withdraw"),
]
