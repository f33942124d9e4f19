// What the mouse and the keyboard do in the grid, and its search box.
import { isComposing, on } from "../ui/dom.js";
import { edit, openRecord, put, undo } from "./editing.js";
import "./headers.js";
import "./live.js";
import { refresh, reloadIfIdle, restart, scroller } from "./rows.js";
import { CELL, currentCell, headerOf, move, recordOf, select } from "./selection.js";

const search = document.getElementById("search");
const TYPING_PAUSE_MS = 200;
const PASTEABLE = ["text", "integer", "decimal", "date", "datetime", "select"];
let timer;
let wasCurrent = false;

function stepFor({ key, ctrlKey, metaKey }, cell) {
  const far = ctrlKey || metaKey ? Infinity : 1;
  const page = Math.floor(scroller.clientHeight / cell.offsetHeight) - 2;
  return {
    ArrowUp: [-far, 0], ArrowDown: [far, 0], ArrowLeft: [0, -far], ArrowRight: [0, far],
    Home: [0, -Infinity], End: [0, Infinity], PageUp: [-page, 0], PageDown: [page, 0],
  }[key];
}

on("keydown", `${CELL}, #grid [data-column]`, (event, cell) => {
  const step = stepFor(event, cell);
  const command = event.ctrlKey || event.metaKey;
  if (step) move(cell, ...step);
  else if (!cell.matches(CELL)) return;
  else if (command && event.key === "z") undo();
  else if (command || event.altKey) return;
  else if (event.key === "Enter" || event.key === "F2") edit(cell);
  else if (event.key === " ") headerOf(cell).dataset.edits === "boolean" ? edit(cell) : openRecord(recordOf(cell));
  else if (event.key === "Delete" || event.key === "Backspace") put(cell, []);
  else if (isComposing(event)) return edit(cell, "");
  else if (event.key.length === 1) edit(cell, event.key);
  else return;
  event.preventDefault();
});

// A second click edits, which works for a double click and for a finger alike.
on("pointerdown", CELL, (_event, cell) => (wasCurrent = cell === currentCell()));
on("click", CELL, ({ target }, cell) => {
  if (target.closest("a")) return;
  select(cell);
  if (target.closest("[data-values] > .tick") || (wasCurrent && !cell.matches(".boolean"))) edit(cell);
});
on("click", "#grid [data-open]", (_event, button) => openRecord(button.closest("tr").dataset.id));

document.addEventListener("copy", (event) => {
  const cell = document.activeElement;
  if (!cell.matches(CELL) || "long" in cell.dataset || !getSelection().isCollapsed) return;
  event.clipboardData.setData("text/plain", cell.textContent);
  event.preventDefault();
});

document.addEventListener("paste", (event) => {
  const cell = document.activeElement;
  if (!cell.matches(CELL) || !PASTEABLE.includes(headerOf(cell).dataset.edits)) return;
  const text = event.clipboardData.getData("text/plain").replace(/\r?\n$/, "");
  if (text) put(cell, [text]);
});

function withSearch(address) {
  const url = new URL(address);
  if (search.value.trim()) url.searchParams.set("q", search.value);
  else url.searchParams.delete("q");
  return url;
}

function searchSoon(event) {
  if (event.isComposing) return;
  clearTimeout(timer);
  timer = setTimeout(() => {
    history.replaceState(null, "", withSearch(location));
    for (const link of document.querySelectorAll("[data-keeps-search]")) link.href = withSearch(link.href);
    restart();
  }, TYPING_PAUSE_MS);
}

search.addEventListener("input", searchSoon);
search.addEventListener("compositionend", searchSoon);
document.addEventListener("records-changed", refresh);
document.getElementById("dialog").addEventListener("close", () => {
  reloadIfIdle();
  if (document.activeElement === document.body || document.activeElement.closest("dialog")) currentCell()?.focus({ preventScroll: true });
});

// ?record= opens that record once, and not again on each reload.
const address = new URL(location);
const asked = address.searchParams.get("record");
if (/^\d+$/.test(asked)) {
  address.searchParams.delete("record");
  history.replaceState(null, "", address);
  openRecord(asked);
}
