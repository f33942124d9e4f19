// What a mouse or a finger does in the grid, and the bar of actions on the selection.
import { on } from "../../ui/dom.js";
import { edit, openRecord, toggle } from "../editing.js";
import { shownIds } from "../layout/columns.js";
import { grid, scroller } from "../rows.js";
import { currentCell, extendTo, focusGrid, reveal, selectPlace, selectRange, selectRows, selectedRange, selection, toggleRow, typing } from "../selection.js";
import { copyToClipboard, pasteFromClipboard } from "./clipboard.js";
import { selectAll } from "./moving.js";
import { CELL, editorType, placeOf } from "./places.js";
import { clear, deleteRecords, fillDown } from "./ranges.js";
import { words } from "./words.js";

const ROW_HEADER = "#grid tr[data-id] > th";
const EDGE_PX = 8;
const bar = document.getElementById("selection-bar");
const stretchButton = bar.querySelector("[data-range=stretch]");
let isTouch = false;
let wasCurrent = false;

const placeUnder = (cell) => (cell.matches(CELL) ? placeOf(cell) : { record: cell.parentElement.dataset.id, column: shownIds()[0] });

/** Stretches the range while the button is down, and scrolls when the pointer is past an edge. */
function drag(start, isWholeRows) {
  const dragging = new AbortController();
  let [pointer, last] = [null, start];

  function follow() {
    const box = scroller.getBoundingClientRect();
    const x = Math.min(Math.max(pointer.clientX, box.left + start.parentElement.cells[0].offsetWidth + 1), box.left + scroller.clientWidth - EDGE_PX);
    const y = Math.min(Math.max(pointer.clientY, box.top + grid.tHead.offsetHeight + 1), box.top + scroller.clientHeight - EDGE_PX);
    scroller.scrollBy(isWholeRows ? 0 : (pointer.clientX - x) / 2, (pointer.clientY - y) / 2);
    const cell = document.elementsFromPoint(x, y).find((element) => element.matches(CELL));
    if (cell && cell !== last) extendTo(placeOf((last = cell)), isWholeRows);
  }

  function everyFrame() {
    if (dragging.signal.aborted) return;
    if (pointer) follow();
    requestAnimationFrame(everyFrame);
  }

  addEventListener("mousemove", (event) => (pointer = event), dragging);
  addEventListener("mouseup", () => (dragging.abort(), pointer && follow()), dragging);
  everyFrame();
}

grid.addEventListener("pointerdown", ({ pointerType }) => {
  isTouch = pointerType === "touch";
  // A tap only selects, so it must not bring up the keyboard.
  typing.inputMode = isTouch ? "none" : "text";
});

// A tap sends this too, and a finger that scrolls does not.
on("mousedown", `${CELL}, ${ROW_HEADER}`, (event, cell) => {
  if (event.button || event.target.closest("[data-open]")) return;
  event.preventDefault();
  const [place, isRow] = [placeUnder(cell), cell.matches(ROW_HEADER)];
  const stretches = event.shiftKey || stretchButton.ariaPressed === "true";
  wasCurrent = cell === currentCell() && !stretches && selection().records.length * selection().columns.length === 1;
  stretchButton.ariaPressed = "false";
  if (stretches) extendTo(place, isRow);
  else if (!isRow) selectPlace(place);
  else if (isTouch || event.ctrlKey || event.metaKey) return toggleRow(place.record), focusGrid();
  else selectRows([place.record]);
  focusGrid();
  if (!isTouch) drag(cell, isRow);
});

// A second click edits, which works for a double click and for a finger alike.
on("click", CELL, ({ target, shiftKey, detail }, cell) => {
  if (target.closest("a") || shiftKey) return;
  if (!cell.matches(".boolean")) return wasCurrent && edit(cell);
  if (target.closest(".tick") && detail < 2 && editorType(placeOf(cell).column)) toggle(cell);
});
on("click", "#grid [data-open]", (_event, button) => {
  const place = placeUnder(button.parentElement);
  if (selection().current?.record !== place.record && place.column) selectPlace(place);
  openRecord(place.record);
});
on("click", "#grid .corner", () => (focusGrid(), selectAll()));

const actions = {
  stretch: () => (stretchButton.ariaPressed = stretchButton.ariaPressed !== "true"),
  copy: copyToClipboard,
  paste: pasteFromClipboard,
  fill: fillDown,
  clear: () => clear(),
  delete: deleteRecords,
  close: () => selectRange({ records: [], columns: [] }),
};

on("click", "#selection-bar [data-range]", (_event, button) => {
  focusGrid();
  actions[button.dataset.range]();
});

grid.addEventListener("selection-changed", () => {
  const { records, columns } = selectedRange();
  const { isWholeRows } = selection();
  const count = records.length * (isWholeRows ? 1 : columns.length);
  const wasHidden = bar.hidden;
  bar.hidden = count < (isWholeRows || isTouch ? 1 : 2);
  bar.querySelector("[role=status]").textContent = words(isWholeRows ? "recordsSelected" : "cellsSelected", { count });
  for (const button of bar.querySelectorAll("[data-touch]")) button.hidden = !isTouch;
  // The bar takes the place of the lowest rows, which may be the ones that were tapped.
  if (wasHidden && !bar.hidden && isTouch) reveal(isWholeRows ? currentCell()?.parentElement.cells[0] : currentCell());
});
