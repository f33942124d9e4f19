"""A result laid out as a table or a pivot. It may have thousands of cells, so no template draws them."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from html import escape

from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from chatrooms.tables.charts.choosing import MOST_PIVOT_COLUMNS
from chatrooms.tables.charts.figures import Cell, Figures, Heading, Row
from chatrooms.tables.charts.gaps import run_of
from chatrooms.tables.charts.texts import number_text, places_for
from chatrooms.tables.schema.formats import EXACT, link_html

MOST_ROWS = 500


@dataclass(frozen=True)
class Grid:
    html: SafeString
    note: str = ""
    """Says what the grid leaves out."""


def table(figures: Figures) -> Grid:
    head = "".join(_column(each.name, is_number=each.is_figure) for each in figures.headings)
    body = []
    for place, row in enumerate(figures.rows[:MOST_ROWS]):
        # Where there is no figure to click, the group itself opens its records.
        cells = [
            _name(row[each.place].text, "" if figures.figures else figures.keys(row))
            if each.is_group
            else _cell(each, row[each.place], figures.keys(row, each) if each.is_figure else "")
            for each in figures.headings
        ]
        if figures.record_urls:
            cells[0] = _record(figures.headings[0], row[0].text, figures.record_urls[place])
        body.append("".join(cells))
    foot, totalled = "", _totalled(figures)
    if totalled and figures.groups and len(figures.rows) > 1:
        totals = _Totals(figures)
        rest = (totals.cell(each, figures.rows, []) for each in figures.headings if not each.is_group)
        foot = _total_name(len(figures.groups)) + "".join(rest)
    is_cut = figures.is_cut or len(figures.rows) > MOST_ROWS
    note = _("These are the first {count} rows. Download the result to get them all.").format(count=len(body))
    return Grid(_html([head], body, foot), note if is_cut else "")


def pivot(figures: Figures) -> Grid:
    """The last group runs across, and the others down."""
    *down, across = figures.groups
    shown = [each for each in figures.headings if not each.is_group]
    columns = run_of(figures, across, MOST_PIVOT_COLUMNS // len(shown)) or _sorted(figures, across)
    lines: dict[tuple[str, ...], dict[str, Row]] = {}
    for row in figures.rows:
        lines.setdefault(tuple(row[each.place].key for each in down), {})[row[across.place].key] = row
    totalled, totals = _totalled(figures), _Totals(figures)

    names = [column.text for column in columns]
    spans = [len(shown)] * len(columns) + [len(totalled)] * bool(totalled)
    tiers = 2 if len(shown) > 1 else 1
    head = [
        "".join(_column(each.name, rows=tiers) for each in down)
        + "".join(
            _column(name, is_number=True, span=span) for name, span in zip([*names, _("Total")], spans, strict=False)
        )
    ]
    if tiers == 2:
        head.append("".join(_column(each.name, is_number=True) for each in shown * len(columns) + totalled))

    body = []
    for line in lines.values():
        rows = list(line.values())
        cells = [_name(rows[0][each.place].text) for each in down]
        for column in columns:
            found = line.get(column.key)
            cells += (
                _cell(each, found[each.place], figures.keys(found, each)) if found else "<td></td>" for each in shown
            )
        body.append("".join(cells + [totals.cell(each, rows, down) for each in totalled]))

    foot = ""
    if totalled:
        by_column = ([line[column.key] for line in lines.values() if column.key in line] for column in columns)
        foot = _total_name(len(down))
        foot += "".join(totals.cell(each, rows, [across]) for rows in by_column for each in shown)
        foot += "".join(totals.cell(each, figures.rows, []) for each in totalled)
    return Grid(_html(head, body, foot))


class _Totals:
    def __init__(self, figures: Figures) -> None:
        self.figures = figures
        self.places = {each: places_for(row[each.place].number for row in figures.rows) for each in _totalled(figures)}

    def cell(self, figure: Heading, rows: Sequence[Row], shared: Sequence[Heading]) -> str:
        """The total of these rows, which have the `shared` groups in common."""
        if figure not in self.places or not rows:
            return "<td></td>"
        with localcontext(EXACT):
            total = sum((row[figure.place].number or Decimal(0) for row in rows), Decimal(0))
        cell = Cell(str(total), number_text(total, self.places[figure], figure.format))
        return _cell(figure, cell, self.figures.keys(rows[0], figure, shared), "total")


def _totalled(figures: Figures) -> list[Heading]:
    return [each for each in figures.figures if each.adds_up and figures.is_whole]


def _sorted(figures: Figures, group: Heading) -> list[Cell]:
    def place(cell: Cell) -> tuple[bool, object]:
        plain = cell.value if group.kind.has_date else cell.text.casefold()
        return cell.value is None, cell.number if group.kind.is_number else plain

    return sorted(figures.values_of(group), key=place)


def _column(name: str, *, is_number: bool = False, span: int = 1, rows: int = 1) -> str:
    kind = ' class="number"' * is_number
    return f'<th scope="col" colspan="{span}" rowspan="{rows}"{kind}>{escape(name)}</th>'


def _total_name(span: int) -> str:
    return f'<th scope="row" colspan="{span}">{escape(_("Total"))}</th>'


def _name(text: str, keys: str = "") -> str:
    return f'<th scope="row"><span class="truncate" title="{escape(text)}">{_opener(text, keys)}</span></th>'


def _record(heading: Heading, text: str, url: str) -> str:
    link = f'<a href="{escape(url)}">{escape(text or _("(empty)"))}</a>'
    if heading.kind.is_number:
        return f'<td class="number">{link}</td>'
    return f'<td><span class="truncate" title="{escape(text)}">{link}</span></td>'


def _cell(heading: Heading, cell: Cell, keys: str, classes: str = "") -> str:
    if not heading.kind.is_number:
        link = cell.text == cell.value and link_html(cell.text, heading.format)
        return f'<td><span class="truncate" title="{escape(cell.text)}">{link or _opener(cell.text, keys)}</span></td>'
    return f'<td class="number {classes}">{_opener(cell.text, keys)}</td>'


def _opener(text: str, keys: str) -> str:
    return (
        f'<button type="button" data-drill="{escape(keys)}">{escape(text)}</button>' if keys and text else escape(text)
    )


def _html(head: Sequence[str], body: Sequence[str], foot: str) -> SafeString:
    parts = {"thead": head, "tbody": body, "tfoot": [foot] * bool(foot)}
    return mark_safe(
        "".join(f"<{tag}><tr>{'</tr><tr>'.join(rows)}</tr></{tag}>" for tag, rows in parts.items() if rows)
    )
