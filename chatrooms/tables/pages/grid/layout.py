"""How the grid lays out its columns. static/tables/layout.js writes the same parameters."""

from dataclasses import dataclass
from functools import cached_property

from django.http import QueryDict

from chatrooms.tables.pages.fields import Field, Sheet
from chatrooms.tables.pages.grid.totals import totals_for
from chatrooms.tables.schemas import MAX_COLUMNS

NARROWEST, WIDEST = 64, 1200
MAX_TOTALS = 50


@dataclass(frozen=True)
class Layout:
    """It names only the columns that differ from the table's own layout, so a new column appears as usual."""

    sheet: Sheet
    hidden: tuple[str, ...]
    places: dict[str, int]
    """Of the columns that were moved, among all columns. The others keep the table's order around them."""
    widths: dict[str, int]
    totals: dict[str, str]
    frozen: int
    """How many of the shown columns stay in sight."""

    @classmethod
    def read(cls, sheet: Sheet, given: QueryDict) -> "Layout":
        """Leaves out what does not fit the table as it is now."""

        def entries(name: str) -> dict[str, str]:
            parts = (entry.partition("-") for entry in given.get(name, "").split("."))
            return {column_id: value for column_id, _dash, value in parts if column_id in sheet.fields}

        def numbers(name: str, least: int, most: int) -> dict[str, int]:
            return {id_: _within(text, least, most) for id_, text in entries(name).items() if _is_number(text)}

        hidden, frozen = tuple(entries("hide")), given.get("freeze", "")
        totals = [(id_, name) for id_, name in entries("total").items() if name in totals_for(sheet.fields[id_])]
        return cls(
            sheet,
            hidden=hidden if len(hidden) < len(sheet.fields) else (),
            places=numbers("place", 0, MAX_COLUMNS),
            widths=numbers("width", NARROWEST, WIDEST),
            totals=dict(totals[:MAX_TOTALS]),
            frozen=_within(frozen, 0, MAX_COLUMNS) if _is_number(frozen) else 0,
        )

    @cached_property
    def ordered(self) -> list[Field]:
        fields = [field for field in self.sheet.fields.values() if field.id not in self.places]
        for column_id in sorted(self.places, key=self.places.__getitem__):
            fields.insert(self.places[column_id], self.sheet.fields[column_id])
        return fields

    @cached_property
    def shown(self) -> list[Field]:
        hidden = set(self.hidden)
        return [field for field in self.ordered if field.id not in hidden]

    @property
    def totalled(self) -> list[tuple[Field, str]]:
        return [(field, self.totals[field.id]) for field in self.shown if field.id in self.totals]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        valued = {"place": self.places.items(), "width": self.widths.items(), "total": self.totals.items()}
        texts = {name: ".".join(f"{id_}-{value}" for id_, value in entries) for name, entries in valued.items()}
        texts |= {"hide": ".".join(self.hidden), "freeze": str(self.frozen or "")}
        return [(name, text) for name, text in texts.items() if text]


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10


def _within(digits: str, least: int, most: int) -> int:
    return min(max(int(digits), least), most)
