from django.urls import include, path

from chatrooms.core.web.rest import ROOM
from chatrooms.tables.api import access_rules, attachments, columns, groups, queries, records, tables, tags

TABLE = f"{ROOM}/tables/<uuid:table_id>"

urlpatterns = [
    path("", include("chatrooms.tables.transfer.urls")),
    path(f"{ROOM}/tables", tables.TablesView.as_view()),
    path(f"{ROOM}/tables/deleted", tables.DeletedView.as_view()),
    path(TABLE, tables.TableView.as_view()),
    path(f"{TABLE}/restore", tables.RestoreTableView.as_view()),
    path(f"{TABLE}/access", access_rules.AccessRulesView.as_view()),
    path(f"{TABLE}/moderators", tables.ModeratorsView.as_view()),
    path(f"{TABLE}/moderators/<uuid:user_id>", tables.ModeratorView.as_view()),
    path(f"{TABLE}/columns", columns.ColumnsView.as_view()),
    path(f"{TABLE}/columns/<slug:column_id>", columns.ColumnView.as_view()),
    path(f"{TABLE}/columns/<slug:column_id>/restore", columns.RestoreColumnView.as_view()),
    path(f"{TABLE}/records/count", records.CountView.as_view()),
    path(f"{TABLE}/records/<int:record_id>/attachments/<uuid:file_id>", attachments.DownloadView.as_view()),
    path(f"{ROOM}/query", queries.QueryView.as_view()),
    path(f"{ROOM}/attachments", attachments.UploadView.as_view()),
    path(f"{ROOM}/groups", groups.GroupsView.as_view()),
    path(f"{ROOM}/groups/<uuid:group_id>", groups.GroupView.as_view()),
    path(f"{ROOM}/tags", tags.TagsView.as_view()),
    path(f"{ROOM}/tags/<uuid:tag_id>", tags.TagView.as_view()),
    path("", include("chatrooms.tables.storage.urls")),
    path("", include("chatrooms.tables.pages.urls")),
    path("", include("chatrooms.tables.pages.grid.urls")),
]
