"""The totals under the grid and those of its groups. They are queries, so they count what their reader sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from hashlib import sha256
from typing import Any

from django.utils.html import escape, format_html
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from chatrooms.core.schemas import parse
from chatrooms.tables.pages.cells import Record, cell_content, shown_text
from chatrooms.tables.pages.fields import Field
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.pages.grid.totals import TOTALS
from chatrooms.tables.reads.paging import SORTED_CHARACTERS
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import require_current, rereading
from chatrooms.tables.results.listing import totals_of_records
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.schemas import RecordFilter

_FIGURE = '<span title="{0} {1}"><small>{0}</small> <b>{1}</b></span>'


@dataclass(frozen=True)
class Subtotal:
    count: int
    cells: dict[str, str]
    """As HTML, by column id."""

    @property
    def count_text(self) -> str:
        return ngettext("{count} record", "{count} records", self.count).format(count=f"{self.count:,}")

    def for_page(self) -> dict[str, Any]:
        return {"text": self.count_text, "totals": self.cells}


def grand_total(view: View) -> Subtotal:
    return _subtotal(view, _read(view, [])[0])


def subtotals(view: View, records: Sequence[Record]) -> dict[str, Subtotal]:
    """The subtotals of the whole groups that these records are in, by `group_key`."""
    if not (view.group and records):
        return {}
    field = view.group[0]
    grouping = f"date($row.{field.id})" if field.kind.has_time else f"$row.{field.id}"
    values = [record["values"].get(field.key) for record in records]
    condition, inputs = _among(field, grouping, [value for value in values if value is not None])
    if None in values:
        condition = f"is_empty($row.{field.id}) or ({condition})"
    rows = _read(view, [{"name": "Group", "value": grouping}], condition, inputs)
    return {group_key(field, value): _subtotal(view, figures) for value, *figures in rows}


def group_key(field: Field, value: Any) -> str:
    """The same for all the values of one group. Times are grouped by their day."""
    if field.kind.is_boolean:
        value = bool(value)
    elif value is not None and field.kind.is_number:
        value = Decimal(value).as_integer_ratio()
    elif value is not None and field.kind.has_date:
        value = _day(value)
    return sha256(repr(value).encode()).hexdigest()[:16]


def group_row(view: View, key: str, first: Record, subtotal: Subtotal | None) -> str:
    """`subtotal` is None if the group was emptied after its records were read."""
    assert view.group
    figures, shown = subtotal.cells if subtotal else {}, view.layout.shown
    # The name runs on up to the first total.
    span = next((place for place, field in enumerate(shown) if field.id in figures), len(shown))
    count = escape(subtotal.count_text) if subtotal else ""
    name = f'<span class="group-name"><b>{_group_name(view, view.group[0], first)}</b><small>{count}</small></span>'
    cells = "".join(
        f'<th class="total" role="gridcell" data-place="{place}">{figures.get(field.id, "")}</th>'
        for place, field in enumerate(shown[span:], span + 1)
    )
    cells += '<th class="filler" role="gridcell"></th>'
    if span:
        rows = [f'<th scope="row" colspan="{span + 1}">{name}</th>{cells}']
    else:
        label = f'<th scope="row" class="subtotal-label">{escape(_("Total"))}</th>'
        rows = [f'<th scope="row" colspan="{len(shown) + 2}">{name}</th>', label + cells]
    return "".join(f'<tr class="group" data-group="{key}">{row}</tr>' for row in rows)


def _group_name(view: View, field: Field, record: Record) -> str:
    value = record["values"].get(field.key)
    if field.kind.is_boolean:
        return escape(f"{field.name}: {_('Yes') if value else _('No')}")
    if value is None:
        return escape(_("(empty)"))
    return cell_content(view.sheet, field, record, _day(value) if field.kind.has_date else shown_text(field, record))


def _day(date_or_time: str) -> str:
    return date_or_time.partition("T")[0]


def _among(field: Field, grouping: str, values: list[Any]) -> tuple[str, dict[str, Any]]:
    """A condition that the groups of these values meet, and its inputs. The values are consecutive in their order."""
    kind = field.kind
    if kind.is_boolean or not values:
        return ("true" if kind.is_boolean else "false"), {}
    if kind.is_ordered:
        ends = sorted(map(_day, values)) if kind.has_date else sorted(values, key=Decimal)
        return f"{grouping} >= $input.least and {grouping} <= $input.most", {"least": ends[0], "most": ends[-1]}
    if kind.shown_by_name:
        grouping += ".id"
    elif any(len(value) > SORTED_CHARACTERS for value in values):
        grouping, values = f"substring({grouping}, 1, {SORTED_CHARACTERS})", [v[:SORTED_CHARACTERS] for v in values]
    return f"contains($input.groups, {grouping})", {"groups": list(dict.fromkeys(values))}


def _read(
    view: View, group_by: list[dict[str, str]], condition: str = "", inputs: dict[str, Any] | None = None
) -> list[list[Any]]:
    sheet, where = view.sheet, view.selection["where"]
    where = f"({where}) and ({condition})" if where and condition else where or condition
    matching = parse(RecordFilter, view.selection | {"where": where})
    values = [TOTALS[name].expression.format(column=field.id) for field, name in view.layout.totalled]
    select = [{"name": f"Total {place}", "value": value} for place, value in enumerate(["count($rows)", *values])]

    def read(reader: Reader, table: SnapshotTable) -> tuple[list[list[Any]], Snapshot]:
        rows = totals_of_records(reader, table, matching, {"group_by": group_by, "select": select}, inputs)
        return rows, reader.snapshot

    rows, snapshot = rereading(sheet.access, sheet.table.id, read)
    if snapshot.version != sheet.snapshot.version:
        require_current(sheet.snapshot)
    return rows


def _subtotal(view: View, figures: Sequence[Any]) -> Subtotal:
    cells: dict[str, str] = {}
    for (field, name), value in zip(view.layout.totalled, figures[1:], strict=True):
        total = TOTALS[name]
        text = f"{int(value):,}" if total.counts else shown_text(field, {"values": {field.key: value}})
        cells[field.id] = format_html(_FIGURE, total.label, text or "—")
    return Subtotal(int(figures[0]), cells)
