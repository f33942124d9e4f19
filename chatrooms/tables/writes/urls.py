from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from chatrooms.tables.writes.api import bulk, changes, records, rules, runs

_TABLE = f"{ROOM}/tables/<uuid:table_id>"
_RUN = f"{ROOM}/runs/<uuid:run_id>"

urlpatterns = [
    path(f"{_TABLE}/records", records.RecordsView.as_view()),
    path(f"{_TABLE}/records/bulk", bulk.BulkView.as_view()),
    path(f"{_TABLE}/records/bulk/upsert", bulk.UpsertView.as_view()),
    path(f"{_TABLE}/records/bulk/delete", bulk.DeleteView.as_view()),
    path(f"{_TABLE}/records/<int:record_id>", records.RecordView.as_view()),
    path(f"{_TABLE}/records/<int:record_id>/history", records.HistoryView.as_view()),
    path(f"{_TABLE}/approval", rules.ApprovalRuleView.as_view()),
    path(f"{ROOM}/changes", changes.ChangesView.as_view()),
    path(f"{ROOM}/runs", runs.RunsView.as_view()),
    path(_RUN, runs.RunView.as_view()),
    path(f"{_RUN}/effects", runs.EffectsView.as_view()),
    path(f"{_RUN}/undo", runs.UndoView.as_view()),
    path(f"{_RUN}/approve", runs.ApproveView.as_view()),
    path(f"{_RUN}/reject", runs.RejectView.as_view()),
    path(f"{_RUN}/withdraw", runs.WithdrawView.as_view()),
    path("", include("chatrooms.tables.writes.pages.urls")),
]
