// Finding cells and reading them. A place is a record's id and a column's id, because rows are replaced as they change.
import { headers, shownIds } from "../layout/columns.js";
import { grid } from "../rows.js";

export const CELL = "#grid tr[data-id] > td:not(.filler)";
export const recordRows = () => [...grid.querySelectorAll("tr[data-id]")];
export const recordIds = () => recordRows().map((row) => row.dataset.id);
export const rowOf = (record) => grid.querySelector(`tr[data-id="${record}"]`);
const headerOf = (cell) => grid.tHead.rows[0].cells[cell.cellIndex];
export const placeOf = (cell) => ({ record: cell.parentElement.dataset.id, column: headerOf(cell).dataset.column });
export const cellAt = ({ record, column }) => rowOf(record)?.cells[headers.get(column).cellIndex];
export const nameOf = (column) => headers.get(column).firstElementChild.title;
export const describe = ({ record, column }) => `#${record} › ${nameOf(column)}`;
/** The kind of control that edits a column, if this person can edit it. */
export const editorType = (column) => headers.get(column).dataset.edits;
export const isLocked = (cell) => cell.hasAttribute("aria-readonly");
export const valuesOf = (cell) => (cell.dataset.values ? JSON.parse(cell.dataset.values) : [cell.textContent].filter(Boolean));
/** The cursor of the records after the loaded ones. It is empty at the table's end. */
export const nextCursor = () => [...grid.tBodies].at(-1).dataset.next;

/** Rows of cells, leaving out the records and columns that are not in the page. */
export function cellsOf({ records, columns }) {
  const rows = new Map(recordRows().map((row) => [row.dataset.id, row]));
  const positions = new Map(shownIds().map((id, position) => [id, position + 1]));
  const wanted = columns.map((id) => positions.get(id)).filter(Boolean);
  const cellsIn = (row) => [...row.cells];
  return records.filter((id) => rows.has(id)).map((id) => cellsIn(rows.get(id))).map((cells) => wanted.map((position) => cells[position]));
}
