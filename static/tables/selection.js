// The current cell. It is remembered by record and column, because rows are replaced as they change.
import { grid } from "./rows.js";

const headers = grid.tHead.rows[0].cells;
const lastColumn = headers.length - 2;
let place = null;
let hadFocus = false;

export const CELL = "#grid tbody td:not(.filler)";
export const headerOf = (cell) => headers[cell.cellIndex];
export const recordOf = (cell) => cell.parentElement.dataset.id;
export const cellAt = ({ record, column }) => grid.querySelector(`tr[data-id="${record}"]`)?.cells[column];
export const placeOf = (cell) => ({ record: recordOf(cell), column: cell.cellIndex, row: cell.parentElement.rowIndex });
export const currentCell = () => grid.querySelector(".current");
export const selectedRecords = () => (currentCell() ? [recordOf(currentCell())] : []);

function mark(cell) {
  for (const old of grid.querySelectorAll("tbody td[tabindex]")) {
    old.classList.remove("current");
    if (old !== cell) old.removeAttribute("tabindex");
  }
  cell.tabIndex = 0;
  cell.classList.add("current");
  place = placeOf(cell);
}

export function select(cell) {
  if (!cell) return;
  mark(cell);
  cell.focus({ preventScroll: true });
  cell.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** Moves from a cell or a header by rows and columns, stopping at the edges. */
export function move(from, down, right) {
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const row = grid.rows[clamp(from.parentElement.rowIndex + down, 0, grid.rows.length - 1)];
  const cell = row.cells[clamp(from.cellIndex + right, 1, lastColumn)];
  if (row.rowIndex) select(cell);
  else cell.querySelector("button").focus();
}

function restore() {
  const sameRow = place && grid.rows[Math.min(place.row, grid.rows.length - 1)];
  const cell = place && (cellAt(place) ?? (sameRow.rowIndex ? sameRow.cells[place.column] : null));
  if (!cell) return grid.querySelector(CELL)?.setAttribute("tabindex", "0");
  mark(cell);
  if (hadFocus) cell.focus({ preventScroll: true });
}

grid.addEventListener("focusin", ({ target }) => target.matches(CELL) && mark(target));
grid.addEventListener("rows-changing", () => (hadFocus = document.activeElement.matches(CELL)));
grid.addEventListener("rows-changed", restore);
restore();
