"""Sends files to the import routes and reads the tables back."""

import io
import json

from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook


def workbook(rows, epoch=None, **other_sheets):
    book = Workbook()
    book.epoch = epoch or book.epoch
    for sheet, content in [(book.active, rows), *((book.create_sheet(name), r) for name, r in other_sheets.items())]:
        for row in content:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def refusal(response, status=422):
    assert response.status_code == status, response.content
    return response.json()["detail"]


class Desk:
    def __init__(self, cast):
        self.cast = cast
        self.tables = f"{cast.url}/tables"

    def create(self, name="Things", member_access="read", **columns):
        specs = [{"name": key, **({"type": c} if isinstance(c, str) else c)} for key, c in columns.items()]
        response = self.cast.owner.post(self.tables, {"name": name, "member_access": member_access, "columns": specs})
        assert response.status_code == 201, response.content
        return response.json()

    def send(self, content, into=None, by=None, filename="things.csv", **fields):
        file = SimpleUploadedFile(filename, content.encode() if isinstance(content, str) else content)
        fields = {key: json.dumps(value) if isinstance(value, dict) else value for key, value in fields.items()}
        path = f"{self.tables}/{into['id']}/import" if into else f"{self.tables}/import"
        return (by or self.cast.owner).upload(path, {"file": file, **fields})

    def load(self, content, into=None, **fields):
        """Imports, and gives the table."""
        response = self.send(content, into, **fields)
        assert response.status_code == (200 if into else 201), response.content
        return into or response.json()

    def read(self, content, into=None, **fields):
        """Imports, and gives the table's rows."""
        return self.rows(self.load(content, into, **fields))

    def records(self, table):
        items, cursor = [], None
        while True:
            query = {"limit": 1000, **({"cursor": cursor} if cursor else {})}
            page = self.cast.owner.get(f"{self.tables}/{table['id']}/records", query).json()
            items, cursor = items + page["items"], page["next_cursor"]
            if not cursor:
                return items

    def rows(self, table):
        return [list(record["values"].values()) for record in self.records(table)]

    def names(self):
        return [table["name"] for table in self.cast.owner.get(self.tables).json()["items"]]

    def export(self, table, by=None, **query):
        response = (by or self.cast.owner).get(f"{self.tables}/{table['id']}/export", query)
        assert response.status_code == 200, response.content
        return b"".join(response.streaming_content)
