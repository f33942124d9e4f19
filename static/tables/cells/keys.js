// What the keyboard does in the grid.
import { isComposing, on } from "../../ui/dom.js";
import { cancel, commit, currentEdit, edit, openRecord, toggle } from "../editing.js";
import { headers, shownHeaders, shownIds } from "../layout/columns.js";
import { grid, scroller } from "../rows.js";
import { currentCell, extendTo, select, selectPlace, selection, typing } from "../selection.js";
import { redo, undo } from "./history.js";
import { move, selectAll, selectInSight } from "./moving.js";
import { cellAt, editorType, nextCursor, recordIds } from "./places.js";
import { clear, deleteRecords, fillDown } from "./ranges.js";
import { dropDraft, refusedPlaces } from "./saving.js";

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const newRecordButton = document.querySelector("#grid-end button");
/** How many columns Tab has moved along this row, which Enter goes back. */
let tabbed = 0;
let lastKey = "";

const hasCommand = (event) => event.ctrlKey || event.metaKey;
const isLastRecord = (record) => record === recordIds().at(-1) && !nextCursor();
const isFirstRecord = (record) => record === recordIds()[0] && !grid.tBodies[0].dataset.previous;

function stepFor(event) {
  const far = hasCommand(event) ? Infinity : 0;
  if (event.key in ARROWS) return ARROWS[event.key].map((each) => each && each * (far || 1));
  if (event.key === "Home" || event.key === "End") return event.key === "End" ? [far, Infinity] : [-far, -Infinity];
  if (event.key !== "PageUp" && event.key !== "PageDown") return null;
  return [(event.key === "PageUp" ? -1 : 1) * (Math.floor(scroller.clientHeight / grid.tHead.offsetHeight) - 2), 0];
}

/** Along the row and then on to the next. False at either end of the table. */
function tab(right) {
  const [{ record, column }, columns] = [selection().current, shownIds()];
  const wraps = !columns[columns.indexOf(column) + right];
  if (wraps && (right > 0 ? isLastRecord(record) : isFirstRecord(record))) return false;
  tabbed = wraps ? 0 : Math.max(tabbed + right, 0);
  move(wraps ? right : 0, wraps ? -right * Infinity : right);
  return true;
}

function escape() {
  const { current } = selection();
  // A refused value whose row is gone cannot be reached in any other way.
  for (const place of refusedPlaces()) if (!cellAt(place)?.matches(":not([aria-selected])")) dropDraft(place);
  if (currentCell()) selectPlace(current);
}

function arrow(event, [down, right]) {
  const { record, column } = selection().current ?? {};
  const isPlain = currentCell() && !event.shiftKey && !event.repeat;
  tabbed = 0;
  if (isPlain && down === -1 && isFirstRecord(record)) headers.get(column).firstElementChild.focus();
  else if (isPlain && down === 1 && isLastRecord(record) && newRecordButton) newRecordButton.focus();
  else move(down, right, event.shiftKey);
}

/** False if the key is not the grid's. */
function idleKey(event) {
  const { key, shiftKey } = event;
  const [cell, { current, corner, isWholeRows }, step] = [currentCell(), selection(), stepFor(event)];
  const shortcut = hasCommand(event) && { z: shiftKey ? redo : undo, y: redo, d: fillDown, a: selectAll }[key.toLowerCase()];
  if (event.altKey) return false;
  if (step) arrow(event, step);
  else if (shortcut) shortcut();
  else if (key === "Escape") escape();
  else if (key === "Tab") return Boolean(cell) && !isWholeRows && lastKey !== "Escape" && tab(shiftKey ? -1 : 1);
  else if (key === "Delete" || key === "Backspace") isWholeRows ? deleteRecords() : clear();
  else if (key === "Enter" || key === "F2") cell && edit(cell);
  else if (key !== " " || !cell) return false;
  else if (shiftKey) extendTo(corner, true);
  else if (editorType(current.column) === "boolean") toggle(cell);
  else openRecord(current.record);
  return true;
}

/** Takes the choice that is lit in an open list, unless it is only lit for being first in an empty box. */
function takeHighlighted(box) {
  const option = box.parentElement.querySelector("[role=option][aria-selected=true]");
  if (option && (box.value.trim() || lastKey in ARROWS)) option.click();
}

function editingKey(event) {
  const { key, shiftKey, target } = event;
  const { type, replaces, hasControl } = currentEdit();
  if (key === "Escape") return cancel(), true;
  if (key === "Enter" && type === "text" && (shiftKey || event.altKey)) return document.execCommand("insertText", false, "\n");
  const isArrow = key in ARROWS && replaces && !hasControl && !shiftKey && !hasCommand(event);
  const isTab = key === "Tab" && !(hasControl && type === "multi_select");
  if (!isArrow && !isTab && key !== "Enter") return false;
  if (target.matches("[role=combobox]")) takeHighlighted(target);
  if (currentEdit()) commit();
  // With its record gone there is no next cell, and further typing must not land on another.
  if (!currentCell()) return true;
  if (isTab) return tab(shiftKey ? -1 : 1), true;
  move(...(isArrow ? ARROWS[key] : [shiftKey ? -1 : 1, -tabbed]));
  tabbed = 0;
  return true;
}

function pressed(event) {
  if (isComposing(event) || ["Shift", "Control", "Alt", "Meta"].includes(event.key)) return;
  const wasEditing = Boolean(currentEdit());
  if (wasEditing ? editingKey(event) : idleKey(event)) {
    event.preventDefault();
    event.stopPropagation();
  }
  lastKey = wasEditing && event.key === "Escape" ? "" : event.key;
}

// While capturing, so that the grid has Enter and Tab before a picker does.
on("keydown", "#entry, #editor", pressed, true);
grid.addEventListener("pointerdown", () => ([tabbed, lastKey] = [0, ""]));
typing.addEventListener("keyup", ({ key }) => key === "Tab" && !currentCell() && lastKey !== "Tab" && selectInSight());

on("keydown", "#grid [data-column]", (event, header) => {
  const step = stepFor(event);
  if (!step) return;
  event.preventDefault();
  const all = shownHeaders();
  if (step[0] > 0) select(cellAt({ record: recordIds()[0], column: header.dataset.column }));
  else all[Math.min(Math.max(all.indexOf(header) + step[1], 0), all.length - 1)].firstElementChild.focus();
});

newRecordButton?.addEventListener("keydown", (event) => {
  if (event.key !== "ArrowUp") return;
  event.preventDefault();
  select(cellAt({ record: recordIds().at(-1), column: selection().current?.column ?? shownIds()[0] }));
});
