// Editing a value in place, and undoing one's own changes.
import { fromTemplate, isComposing, on } from "../ui/dom.js";
import { request } from "../ui/requests.js";
import { toast } from "../ui/toasts.js";
import { grid, refresh, reloadIfIdle, scroller } from "./rows.js";
import { cellAt, currentCell, headerOf, move, placeOf, recordOf, select } from "./selection.js";

const editor = document.getElementById("editor");
const undoButton = document.getElementById("undo");
const TYPED = ["text", "integer", "decimal"];
const runs = [];
let editing = null;
let unsaved = 0;
let saving = Promise.resolve();

export function openRecord(record) {
  htmx.ajax("GET", `${grid.dataset.url}/records/${record}`, "#dialog");
}

function announce(response) {
  const { toast: news } = JSON.parse(response?.headers.get("HX-Trigger") ?? "{}");
  if (news) toast(news.message);
}

function remember(run) {
  if (!run || !undoButton) return;
  runs.push(run);
  undoButton.hidden = false;
}

export async function undo() {
  await saving;
  if (!runs.length) return;
  const run = runs.pop();
  undoButton.hidden = !runs.length;
  const response = await request(`${grid.dataset.url}/undo/${run}`, { method: "POST" });
  announce(response);
  refresh();
}

const valuesOf = (cell) => (cell.dataset.values ? JSON.parse(cell.dataset.values) : [cell.textContent].filter(Boolean));

/** What the person takes a cell to hold. Until its row is drawn again, that follows their own saves. */
const beliefs = new Map();
const keyOf = ({ record, column }) => `${record} ${column}`;
const beliefAbout = (cell) => beliefs.get(keyOf(placeOf(cell))) ?? { values: valuesOf(cell), saves: 0 };

/** Resolves to whether it was accepted. Saves go in the order in which they were made. */
function save(place, values, belief) {
  const { record, column } = place;
  const id = grid.rows[0].cells[column].dataset.column;
  beliefs.set(keyOf(place), belief);
  belief.saves += 1;
  cellAt({ record, column })?.classList.add("saving");
  unsaved += 1;
  grid.toggleAttribute("data-saving", true);
  saving = saving.then(async () => {
    const was = belief.values.map((value) => [`${id}-was`, value]);
    const body = new URLSearchParams([["field", id], ...values.map((value) => [id, value]), ...was]);
    const response = await request(`${grid.dataset.url}/records/${record}`, { method: "POST", body });
    const run = response?.headers.get("X-Run-Id");
    if (run) belief.values = values;
    announce(response);
    remember(run);
    unsaved -= 1;
    grid.toggleAttribute("data-saving", unsaved > 0);
    refresh().then(() => (belief.saves -= 1) || beliefs.delete(keyOf(place)));
    return Boolean(response);
  });
  return saving;
}

const isLocked = (cell) => cell.hasAttribute("aria-readonly");

/** Says why a cell is locked, once however many keys are typed at it. */
function refuse() {
  const { refusal } = grid.dataset;
  if (!document.getElementById("toasts").textContent.includes(refusal)) toast(refusal, "error");
}

/** Sets a value without opening the editor. */
export function put(cell, values) {
  if (isLocked(cell)) refuse();
  else if (headerOf(cell).dataset.edits) save(placeOf(cell), values, beliefAbout(cell));
}

function position() {
  const cell = editing && cellAt(editing.place);
  if (!cell) return;
  const box = cell.getBoundingClientRect();
  editor.style.minWidth = `${Math.max(box.width, TYPED.includes(editing.type) ? 0 : 200)}px`;
  editor.style.width = editing.type === "datetime" ? "" : editor.style.minWidth;
  editor.style.left = `${Math.max(0, Math.min(box.left, innerWidth - editor.offsetWidth - 4))}px`;
  editor.style.top = `${Math.max(0, Math.min(box.top, innerHeight - editor.offsetHeight - 4))}px`;
}

function fill(cell, values, typed) {
  const [control, box] = editor.querySelectorAll("input, textarea");
  if (editing.type === "multi_select") {
    for (const option of editor.elements) option.checked = values.includes(option.value);
    return control.focus();
  }
  control.value = (TYPED.includes(editing.type) ? typed : null) ?? values[0] ?? "";
  if (!box) return control.focus();
  box.value = typed ?? cell.textContent;
  box.focus();
  if (typed) box.dispatchEvent(new Event("input", { bubbles: true }));
  else box.click();
}

/** `typed` is the key that began the edit, which replaces the value. */
export function edit(cell, typed = null) {
  const { edits: type, column } = headerOf(cell).dataset;
  const values = valuesOf(cell);
  if (isLocked(cell)) return refuse();
  if (!type || type === "attachment" || "long" in cell.dataset) return typed === null && openRecord(recordOf(cell));
  if (type === "boolean") return typed === null && put(cell, values.length ? [] : ["true"]);
  editing = { place: placeOf(cell), type, column, before: values, belief: beliefAbout(cell) };
  editor.replaceChildren(fromTemplate(`editor-${column}`));
  editor.showPopover();
  position();
  fill(cell, values, typed);
}

function close(down = 0, right = 0) {
  const cell = cellAt(editing.place) ?? currentCell();
  editing = null;
  editor.hidePopover();
  editor.replaceChildren();
  if (cell) select(cell);
  if (cell && (down || right)) move(cell, down, right);
  // Later, so that a save which follows can hold it back.
  setTimeout(reloadIfIdle);
}

/** The editor closes at once, so that typing can go on. A refused value comes back, with its reason. */
async function commit(down, right) {
  if (editor.querySelector("input")?.validity.badInput) return editor.querySelector("input").reportValidity();
  const { place, column, before, belief, type } = editing;
  const values = new FormData(editor).getAll(column).filter(Boolean);
  // Text that names no choice is not a wish to empty the cell.
  const isUnpicked = !values.length && editor.querySelector("[role=combobox]")?.value;
  const cell = cellAt(place);
  close(down, right);
  if (isUnpicked || JSON.stringify(values.toSorted()) === JSON.stringify(before.toSorted())) return;
  if (cell && TYPED.includes(type)) cell.textContent = values[0] ?? "";
  if ((await save(place, values, belief)) || editing || !TYPED.includes(type) || !cellAt(place)) return;
  select(cellAt(place));
  edit(cellAt(place), values[0] ?? "");
  Object.assign(editing, { before, belief });
}

// On the window, so that an open picker has had the key first.
addEventListener("keydown", (event) => {
  if (!editing || !editor.contains(event.target) || isComposing(event)) return;
  const isChoosing = editor.querySelector("[role=listbox]:popover-open");
  if (event.key === "Escape") close();
  else if (event.key === "Enter" && !event.shiftKey && !(isChoosing && event.target.value)) commit(1, 0);
  else if (event.key === "Tab" && editing.type !== "multi_select") commit(0, event.shiftKey ? -1 : 1);
  else return;
  event.preventDefault();
});

on("change", "#editor [data-picker] [type=hidden]", () => commit());
editor.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("pointerdown", ({ target }) => editing && !editor.contains(target) && commit(), true);
document.addEventListener("htmx:afterRequest", ({ detail }) => remember(detail.xhr?.getResponseHeader("X-Run-Id")));
undoButton?.addEventListener("click", undo);
scroller.addEventListener("scroll", position);
addEventListener("resize", position);
