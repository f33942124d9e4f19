"""The names by which text picks out a linked record or a user, in a type change or an import."""

from django.utils.translation import gettext as _

from chatrooms.expressions import to_text
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable


def names_sql(reader: Reader, column: SnapshotColumn, key_name: str | None = None) -> tuple[str, str]:
    """A query of `id` and `name` for what a link or user column may hold, and what to call such a name."""
    snapshot = reader.snapshot
    if not column.link_table_id:
        return (
            "SELECT id, unnest(ARRAY[id::text, username, display_name]) AS name FROM core_user"
            f" WHERE company_id = '{snapshot.company_id}'",
            _("user"),
        )
    target = reader.visible(snapshot.table(column.link_table_id))
    key = key_column(target, column, key_name)
    if key is None:
        return f"SELECT id, id::text AS name FROM {reader.rows(target)} t", _("record of {table}").format(
            table=target.name
        )
    reader.require_open([(target.id, key.id)])
    name = to_text(reader.column(key.id).value, snapshot.time_zone)
    noun = _("{column} of {table}").format(column=key.name, table=target.name)
    return f"SELECT t.id, btrim({name}) AS name FROM {reader.rows(target)} t", noun


def key_column(target: SnapshotTable, link: SnapshotColumn, key_name: str | None) -> SnapshotColumn | None:
    """None stands for the record id."""
    if key_name == "id" and "id" not in target.value_keys.values():
        return None
    if key_name:
        return target.named_column(key_name)
    others = [c for c in target.stored_columns if c.id != link.id and not (c.kind.holds_link or c.kind.holds_files)]
    likely = [
        *(column for column in others if column.name.lower() == link.name.lower()),
        *(column for column in others if column.unique or column.kind.numbered),
        *others,
    ]
    return next(iter(likely), None)
