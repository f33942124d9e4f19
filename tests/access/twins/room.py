"""A real room that holds one side of a scenario. Its ids are written as names, such as `<Orders>`, to compare them."""

import json
import re
import uuid

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.access.sales import set_rules
from tests.access.twins.data import COLUMNS, COMPUTED, stored
from tests.support.cast import Cast
from tests.support.tables import Sheet, ok

_NAME = re.compile(r"<[\w .]+>")
_ID = re.compile(
    r"col_[0-9a-f]{16}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32,}|(?:owner|member|rival)-[0-9a-f]{8}"
)


class Room:
    """The tables and records, with no rules."""

    def __init__(self, data):
        self.cast, self.data = Cast(), data
        self.owner = self.cast.owner
        # Records are sorted by a person's id.
        self.member, self.rival = (
            self.cast.person(name, joined=True, display_name=name.title(), id=uuid.UUID(first + uuid.uuid4().hex[1:]))
            for name, first in (("member", "1"), ("rival", "2"))
        )
        self.ids = {"<room>": self.cast.room.id, "<nothing>": uuid.uuid4()}
        for name, person in (("owner", self.owner), ("member", self.member), ("rival", self.rival)):
            self.ids |= {f"<{name}>": person.id, f"<{name} username>": person.username}
        self.sheets = {
            name: Sheet(self.cast, name, columns, member_access="write") for name, columns in COLUMNS.items()
        }
        for name, sheet in self.sheets.items():
            for spec in COMPUTED[name]:
                sheet.column_ids[spec["name"]] = ok(sheet.add_column(**spec), 201)["id"]
            self.name_table(name, sheet)
            sheet.add(*(self._values(name, id_, row) for id_, row in data[name].items()))
        for name, sheet in reversed(self.sheets.items()):
            for record_id, row in data[name].items():
                if row.get("gone"):
                    ok(sheet.delete(record_id), 204)

    def name_table(self, name, sheet):
        self.ids |= {f"<{name}>": sheet.id} | {f"<{name}.{each}>": id_ for each, id_ in sheet.column_ids.items()}

    def spelled(self, value):
        """The text or JSON value with this room's ids in place of names."""
        return json.loads(_NAME.sub(lambda name: str(self.ids.get(name[0], name[0])), json.dumps(value)))

    def named(self, text):
        names = {str(id_).replace("-", ""): name for name, id_ in self.ids.items()}
        return _ID.sub(lambda found: names.get(found[0].replace("-", ""), "<id>"), text)

    def apply(self, rules):
        for name, person in (("Sales", self.member), ("Accounts", self.rival)):
            self.make(f"<{name} group>", "groups", {"name": name, "user_ids": [str(person.id)]})
        for name, sheet in self.sheets.items():
            ok(set_rules(sheet, **rules.body(name)))

    def make(self, name, path, body):
        made = ok(self.owner.post(f"{self.cast.url}/{path}", self.spelled(body)), 201)
        self.ids[name] = made["id"]
        return made

    def _values(self, table, record_id, row):
        values = self.spelled({name: row.get(name) for name in stored(table)})
        if "Files" in values:
            self.ids[f"<file {record_id}>"] = uuid.uuid4()
        if name := values.get("Files"):
            file = {"file": SimpleUploadedFile(name, name.encode())}
            self.ids[f"<file {record_id}>"] = ok(self.owner.upload(f"{self.cast.url}/attachments", file), 201)["id"]
            values["Files"] = [self.ids[f"<file {record_id}>"]]
        return values
