// The headings, the footer, and the widths and frozen columns that the address asks for.
import { fromTemplate } from "../../ui/dom.js";
import { entriesOf, frozenCount } from "./state.js";

const grid = document.getElementById("grid");
const scroller = document.getElementById("scroller");
const head = grid.tHead.rows[0];
const frozenStyles = new CSSStyleSheet();
const [NARROWEST_PX, WIDEST_PX] = [64, 1200];
const MOST_FROZEN_SHARE = 0.7;

export const shownHeaders = () => [...head.querySelectorAll("[data-column]")];
/** Every column's heading by its id, in the table's own order. Those of hidden columns are out of the page. */
export const headers = new Map(shownHeaders().sort((a, b) => a.dataset.home - b.dataset.home).map((cell) => [cell.dataset.column, cell]));
export const shownIds = () => shownHeaders().map((cell) => cell.dataset.column);

/** The ids of all the columns, hidden or not, in the order of the address. */
export function orderedIds() {
  const places = [...entriesOf("place")].filter(([id]) => headers.has(id)).sort((a, b) => a[1] - b[1]);
  const moved = new Map(places);
  const ids = [...headers.keys()].filter((id) => !moved.has(id));
  for (const [id, place] of places) ids.splice(place, 0, id);
  return ids;
}

export function setWidth(header, width) {
  header.style.width = width ? `${Math.min(Math.max(Math.round(width), NARROWEST_PX), WIDEST_PX)}px` : "";
}

/** Fewer columns are frozen than were asked for if they would leave no room for the rest, as on a phone. */
export function freeze() {
  const rules = [];
  let left = head.cells[0].offsetWidth;
  for (const header of shownHeaders().slice(0, frozenCount())) {
    if (left + header.offsetWidth > scroller.clientWidth * MOST_FROZEN_SHARE) break;
    const cell = `:nth-child(${header.cellIndex + 1})`;
    rules.push(`#grid :is(thead > tr, tr[data-id], tfoot > tr) > ${cell} { position: sticky; left: ${left}px; z-index: var(--frozen-layer); }`);
    rules.push(`#grid tr.group > [data-place="${header.cellIndex}"] { position: sticky; left: ${left}px; z-index: 1; }`);
    left += header.offsetWidth;
  }
  if (rules.length) rules.push(`#grid :is(thead > tr, tr[data-id], tfoot > tr) > :nth-child(${rules.length / 2 + 1}) { border-right: 2px solid var(--line-strong); }`);
  const text = rules.join("\n");
  if (text !== frozenStyles.text) frozenStyles.replaceSync((frozenStyles.text = text));
  scroller.style.scrollPaddingLeft = `${left}px`;
}

export function applySizes() {
  const widths = entriesOf("width");
  for (const [id, header] of headers) setWidth(header, Number(widths.get(id)));
  freeze();
}

let totals = {};

/** `figures` is the HTML of each total, by column id. With none, there is no footer. */
export function showTotals(figures = totals) {
  totals = figures;
  const ids = shownIds();
  if (!ids.some((id) => id in totals)) return grid.deleteTFoot();
  const row = fromTemplate("totals-row");
  const cells = ids.map((id) => {
    const cell = Object.assign(document.createElement("td"), { className: "total", innerHTML: totals[id] ?? "" });
    cell.dataset.total = id;
    return cell;
  });
  row.firstElementChild.after(...cells);
  grid.createTFoot().replaceChildren(row);
}

/** Shows the headings of these columns, in this order. */
export function arrange(ids) {
  const focused = head.contains(document.activeElement) ? document.activeElement : null;
  const cells = ids.map((id) => headers.get(id));
  for (const [place, cell] of cells.entries()) {
    cell.hidden = false;
    cell.firstElementChild.tabIndex = place ? -1 : 0;
  }
  head.replaceChildren(head.firstElementChild, ...cells, head.lastElementChild);
  showTotals();
  if (focused) (focused.isConnected ? focused : cells[0].firstElementChild).focus({ preventScroll: true });
}

document.adoptedStyleSheets = [...document.adoptedStyleSheets, frozenStyles];
arrange(grid.tBodies[0].dataset.columns.split(" ").filter(Boolean));
applySizes();
new ResizeObserver(freeze).observe(scroller);
