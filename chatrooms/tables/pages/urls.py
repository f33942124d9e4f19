from django.urls import path

from chatrooms.tables.pages import columns, importing, listing, records, settings, transfers
from chatrooms.tables.pages.access import groups, rules
from chatrooms.tables.pages.grid import views
from chatrooms.tables.pages.record_page import views as record_page

TABLES = "rooms/<uuid:chatroom_id>/tables"
GROUPS = "rooms/<uuid:chatroom_id>/groups"
TABLE = f"{TABLES}/<uuid:table_id>"
TRANSFER = f"{TABLES}/transfers/<uuid:transfer_id>"
COLUMN = f"{TABLE}/columns/<slug:column_id>"
RECORD = f"{TABLE}/records/<int:record_id>"


# What is under a table is addressed from `Sheet.url`.
app_name = "tables"
urlpatterns = [
    path(TABLES, listing.index, name="index"),
    path(f"{TABLES}/new", listing.new_table, name="new"),
    path(f"{TABLES}/deleted", listing.deleted, name="deleted"),
    path(f"{TABLES}/import", importing.import_page, name="import"),
    path(f"{TABLES}/import/preview", importing.preview),
    path(f"{TABLES}/transfers", transfers.index, name="transfers"),
    path(TRANSFER, transfers.transfer_page),
    path(f"{TRANSFER}/stop", transfers.stop),
    path(f"{TRANSFER}/file", transfers.download),
    path(f"{TABLES}/keys", columns.key_choices, name="keys"),
    path(f"{TABLES}/people", settings.person_choices, name="people"),
    path(TABLE, views.table_page, name="table"),
    path(f"{TABLE}/rows", views.rows),
    path(f"{TABLE}/count", views.count),
    path(f"{TABLE}/filter", views.filter_dialog),
    path(f"{TABLE}/sort", views.sort_dialog),
    path(f"{TABLE}/export", transfers.export),
    path(f"{TABLE}/import", importing.import_page),
    path(f"{TABLE}/import/preview", importing.preview),
    path(f"{TABLE}/restore", listing.restore, name="restore"),
    path(f"{TABLE}/undo/<uuid:run_id>", records.undo),
    path(f"{TABLE}/records/new", records.new_record),
    path(RECORD, records.record),
    path(f"{RECORD}/page", record_page.record_page, name="record"),
    path(f"{RECORD}/delete", records.delete_record),
    path(f"{RECORD}/history", records.history),
    path(f"{RECORD}/files/<uuid:file_id>", records.download),
    path(f"{TABLE}/columns/new", columns.new_column),
    path(COLUMN, columns.edit_column),
    path(f"{COLUMN}/choices", records.choices),
    path(f"{COLUMN}/linked-to/<int:record_id>", record_page.related, name="related"),
    path(f"{COLUMN}/move", columns.move_column),
    path(f"{COLUMN}/delete", columns.delete_column),
    path(f"{TABLE}/settings", settings.general),
    path(f"{TABLE}/settings/moderators", settings.moderators),
    path(f"{TABLE}/settings/tags", settings.tagging),
    path(f"{TABLE}/settings/unique", settings.unique_groups),
    path(f"{TABLE}/settings/delete", settings.delete_table),
    path(f"{TABLE}/settings/approval", settings.approval),
    path(f"{TABLE}/settings/access", rules.access_tab),
    path(f"{TABLE}/settings/access/read", rules.edit_rule, {"kind": "read"}),
    path(f"{TABLE}/settings/access/write", rules.edit_rule, {"kind": "write"}),
    path(f"{TABLE}/settings/access/words", rules.rule_in_words),
    path("rooms/<uuid:chatroom_id>/jump/records", record_page.find, name="find"),
    path(GROUPS, groups.group_list, name="groups"),
    path(f"{GROUPS}/new", groups.new_group, name="new-group"),
    path(f"{GROUPS}/<uuid:group_id>", groups.edit_group, name="group"),
    path(f"{GROUPS}/<uuid:group_id>/delete", groups.delete_group, name="delete-group"),
]
