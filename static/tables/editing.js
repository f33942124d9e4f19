// Editing a value in place. Text, numbers and dates are typed in the box that already has the focus. Choices have their own controls.
import { openDialog } from "../ui/dialogs.js";
import { fromTemplate, on } from "../ui/dom.js";
import { sureChoice } from "../ui/picker.js";
import { cellAt, editorType, isLocked, nameOf, placeOf } from "./cells/places.js";
import { beliefAbout, draftAt, dropDraft, save } from "./cells/saving.js";
import { holdPage } from "./cells/unsaved.js";
import { complain, words } from "./cells/words.js";
import { grid, scroller } from "./rows.js";
import { currentCell, focusGrid, reveal, select, selection, typing } from "./selection.js";

const entry = document.getElementById("entry");
const calendar = document.getElementById("calendar");
const editor = document.getElementById("editor");
const PICKED = ["select", "link", "user"];
const DATED = ["date", "datetime"];
let editing = null;
/** Keys and clicks so far, to tell whether the person has gone on since a save. */
let actions = 0;

/** The edit under way. `replaces` is whether it began by typing over the value. */
export const currentEdit = () => editing;

export const openRecord = (record) => openDialog(`${grid.dataset.url}/records/${record}`);

function position() {
  const cell = editing ? cellAt(editing.place) : currentCell();
  if (!cell) return;
  const [box, element] = [cell.getBoundingClientRect(), editing?.hasControl ? editor : entry];
  const least = editing?.hasControl || DATED.includes(editing?.type) ? 200 : 0;
  element.style.width = `${Math.max(box.width, least)}px`;
  element.style.left = `${Math.max(0, Math.min(box.left, innerWidth - element.offsetWidth - 4))}px`;
  element.style.top = `${Math.max(0, Math.min(box.top, innerHeight - element.offsetHeight - 4))}px`;
}

function begin(cell, facts) {
  const place = placeOf(cell);
  const belief = beliefAbout(cell);
  const before = draftAt(place) || belief.isOld ? null : belief.values;
  editing = { place, type: editorType(place.column), belief, before, release: holdPage(), ...facts };
  reveal(cell);
}

function showEntry() {
  entry.classList.add("open");
  calendar.hidden = !DATED.includes(editing.type);
  typing.ariaLabel = nameOf(editing.place.column);
  position();
}

function editText(cell, text) {
  begin(cell, { startText: draftAt(placeOf(cell))?.refusal ? null : text });
  showEntry();
  typing.value = text;
  // A phone shows its keyboard only when the focus arrives.
  if (typing.inputMode === "none") typing.blur();
  typing.inputMode = "text";
  focusGrid();
}

function editChoice(cell, typed) {
  begin(cell, { hasControl: true, replaces: typed !== undefined });
  const { values } = editing.belief;
  editor.replaceChildren(fromTemplate(`editor-${editing.place.column}`));
  editor.showPopover();
  position();
  const [control, box] = editor.querySelectorAll("input");
  if (editing.type === "multi_select") {
    for (const option of editor.elements) option.checked = values.includes(option.value);
    return control?.focus();
  }
  control.value = values[0] ?? "";
  box.value = typed ?? cell.textContent;
  box.focus();
  if (typed === undefined) box.click();
  else box.dispatchEvent(new Event("input", { bubbles: true }));
}

export function toggle(cell) {
  if (isLocked(cell)) return complain(grid.dataset.refusal);
  const [place, belief] = [placeOf(cell), beliefAbout(cell)];
  const isOn = draftAt(place) ? draftAt(place).text === "✓" : belief.values.length > 0;
  save(place, isOn ? "" : "✓", isOn ? [] : ["true"], belief);
}

/** Opens the cell's value, or what was last typed there if that is not saved. */
export function edit(cell) {
  const place = placeOf(cell);
  const [type, draft] = [editorType(place.column), draftAt(place)];
  if (isLocked(cell)) complain(grid.dataset.refusal);
  else if (!type || type === "attachment" || ("long" in cell.dataset && !draft)) openRecord(place.record);
  else if (PICKED.includes(type)) editChoice(cell, draft?.text);
  else if (draft?.refusal) editText(cell, draft.text);
  else if (type === "multi_select") editChoice(cell);
  else if (type === "boolean") toggle(cell);
  else editText(cell, draft?.text ?? (type === "datetime" ? cell.textContent : (beliefAbout(cell).values[0] ?? "")));
}

function whyNotTyped(cell) {
  if (!cell) return words("noCell");
  if (isLocked(cell)) return grid.dataset.refusal;
  const { column } = placeOf(cell);
  return [undefined, "attachment"].includes(editorType(column)) && words("readOnly", { column: nameOf(column) });
}

/** Text has arrived in the box. Its value and focus are left alone while an input method is at work there. */
function typed({ isComposing }) {
  if (editing || !typing.value) return;
  const cell = currentCell();
  const refusal = whyNotTyped(cell);
  if (!refusal && !PICKED.includes(editorType(selection().current.column))) {
    begin(cell, { replaces: true });
    return showEntry();
  }
  entry.classList.toggle("open", Boolean(isComposing && !refusal));
  if (isComposing && !refusal) return;
  const text = typing.value;
  typing.value = "";
  if (refusal) complain(refusal);
  else editChoice(cell, text);
}

function close() {
  editing.release();
  editing = null;
  entry.classList.remove("open");
  calendar.hidden = true;
  typing.value = "";
  typing.ariaLabel = grid.ariaLabel;
  if (editor.contains(document.activeElement) || document.activeElement === calendar) focusGrid();
  editor.hidePopover();
  editor.replaceChildren();
}

export function cancel() {
  if (draftAt(editing.place)?.refusal) dropDraft(editing.place);
  close();
}

function typedValues(text) {
  if (editing.type !== "multi_select") return [text].filter(Boolean);
  const options = [...fromTemplate(`editor-${editing.place.column}`).querySelectorAll("input")].map((option) => option.value);
  const spelled = (name) => options.find((option) => option.toLowerCase() === name.toLowerCase()) ?? name;
  const names = options.includes(spelled(text)) ? [text] : text.split(/[,，、]/).map((name) => name.trim());
  return names.filter(Boolean).map(spelled);
}

/** The text that the editor shows, and its values. Those of a choice that was only typed are still to be looked up. */
function entered() {
  if (!editing.hasControl) return [typing.value, typedValues(typing.value)];
  const values = new FormData(editor).getAll(editing.place.column).filter(Boolean);
  const box = editor.querySelector("[role=combobox]");
  if (!box) return [values.join(", "), values];
  if (values.length || !box.value.trim()) return [box.value, values];
  return [box.value, sureChoice(box).then((choice) => (choice ? [String(choice.value)] : null))];
}

/** The editor closes at once, so that typing can go on. A refused value comes back, unless the person has moved on. */
export async function commit() {
  const { place, belief, before, startText } = editing;
  const [text, values] = entered();
  const isSame = text === startText || (before && Array.isArray(values) && JSON.stringify(values.toSorted()) === JSON.stringify(before.toSorted()));
  const actionsThen = actions;
  close();
  if (isSame || !(await save(place, text, values, belief))) return;
  if (actions !== actionsThen || editing || !cellAt(place) || document.activeElement !== typing) return;
  select(cellAt(place));
  edit(cellAt(place));
}

typing.addEventListener("input", typed);
typing.addEventListener("compositionend", () => {
  if (typing.value) typed({});
  else if (!editing) entry.classList.remove("open");
  // A composition that was given up is not a wish to empty the cell.
  else if (editing.replaces && !editing.hasControl) close();
});

calendar.addEventListener("click", () => (calendar.value = typing.value.slice(0, 10)));
calendar.addEventListener("change", () => {
  typing.value = calendar.value && calendar.value + (typing.value.match(/ \d+:.*/)?.[0] ?? "");
  if (editing.type === "date") commit();
  else focusGrid();
});

for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => (actions += 1), true);
document.addEventListener("pointerdown", ({ target }) => editing && !target.closest("#editor, #entry") && commit(), true);
on("focusin", "input, button, a", ({ target }) => editing && !target.closest("#editor, #entry, dialog") && commit());
on("change", "#editor [data-picker] [type=hidden]", () => commit());
editor.addEventListener("submit", (event) => event.preventDefault());
grid.addEventListener("selection-changed", position);
scroller.addEventListener("scroll", position);
addEventListener("resize", position);
