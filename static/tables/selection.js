// What is selected: the current cell, and the records and columns of the range around it. All are kept by id,
// so a record that comes or goes never moves the selection onto another.
import { cellAt, cellsOf, placeOf, recordIds } from "./cells/places.js";
import { shownIds } from "./layout/columns.js";
import { grid } from "./rows.js";

/** Keys go to this box and not to the cell, since an input method starts only where text can be typed. */
export const typing = document.getElementById("typing");
const NOTHING = { current: null, corner: null, records: [], columns: [], isWholeRows: false };
let state = NOTHING;
let painted = new Set();
let marked = null;

/** `corner` is the place opposite the current one, which Shift moves. */
export const selection = () => state;
export const currentCell = () => marked;

/** The ids of the selected records, in the grid's order. */
export function selectedRecords() {
  const ids = new Set(state.records);
  return recordIds().filter((id) => ids.has(id));
}

export const selectedRange = () => ({ records: selectedRecords(), columns: shownIds().filter((id) => state.columns.includes(id)) });

function paint() {
  const cells = new Set(cellsOf(state).flat());
  if (state.isWholeRows) for (const row of new Set([...cells].map((cell) => cell.parentElement))) cells.add(row.cells[0]);
  for (const cell of painted) if (!cells.has(cell)) cell.removeAttribute("aria-selected");
  for (const cell of cells) if (!painted.has(cell)) cell.setAttribute("aria-selected", "true");
  painted = cells;
  marked?.classList.remove("current");
  marked?.parentElement.classList.remove("has-current");
  marked?.removeAttribute("id");
  marked = (state.current && cellAt(state.current)) ?? null;
  typing.removeAttribute("aria-activedescendant");
  if (marked) {
    marked.classList.add("current");
    marked.parentElement.classList.add("has-current");
    marked.id = `cell-${state.current.record}-${state.current.column}`;
    typing.setAttribute("aria-activedescendant", marked.id);
  }
  grid.dispatchEvent(new Event("selection-changed", { bubbles: true }));
}

export function selectRange({ records, columns, isWholeRows = false, current, corner }) {
  current ??= { record: records[0], column: columns[0] };
  corner ??= { record: records.at(-1), column: columns.at(-1) };
  state = records.length && columns.length ? { current, corner, records, columns, isWholeRows } : NOTHING;
  paint();
}

export const focusGrid = () => typing.focus({ preventScroll: true });
export const reveal = (cell) => cell?.scrollIntoView({ block: "nearest", inline: "nearest" });
export const selectPlace = ({ record, column }) => selectRange({ records: [record], columns: [column] });
export const selectRows = (records, current) => selectRange({ records, columns: shownIds(), isWholeRows: true, current });

export function select(cell) {
  if (!cell) return;
  reveal(cell);
  selectPlace(placeOf(cell));
  focusGrid();
}

function between(ids, one, other) {
  const ends = [ids.indexOf(one), ids.indexOf(other)];
  return ids.slice(Math.min(...ends), Math.max(...ends) + 1);
}

/** Stretches the range from the current cell to this place. */
export function extendTo(corner, isWholeRows = false) {
  const current = marked ? state.current : corner;
  const columns = isWholeRows ? shownIds() : between(shownIds(), current.column, corner.column);
  selectRange({ records: between(recordIds(), current.record, corner.record), columns, isWholeRows, current, corner });
}

export function toggleRow(record) {
  const records = state.isWholeRows ? state.records : [];
  if (records.includes(record)) selectRows(records.filter((id) => id !== record));
  else selectRows([...records, record], { record, column: shownIds()[0] });
}

grid.addEventListener("rows-changed", paint);
for (const type of ["focus", "blur"]) typing.addEventListener(type, () => grid.toggleAttribute("data-focused", type === "focus"));
