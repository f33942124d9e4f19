// Copying, cutting and pasting, in the form that spreadsheets exchange.
import { toast } from "../../ui/toasts.js";
import { currentEdit } from "../editing.js";
import { shownIds } from "../layout/columns.js";
import { jumpTo, refresh } from "../rows.js";
import { focusGrid, select, selectedRange, typing } from "../selection.js";
import { inOrder, isBehind } from "./history.js";
import { moved } from "./moving.js";
import { cellAt, cellsOf, editorType, recordIds, recordRows } from "./places.js";
import { clear, paste } from "./ranges.js";
import { exactTextOf, isCutShort, readWhole, textOf } from "./texts.js";
import { formatRows, parseRows } from "./tsv.js";
import { complain, words } from "./words.js";

const EXACT = "application/x-command-composer-links";
const isAtGrid = () => document.activeElement === typing && !currentEdit();
const isUnsettled = (cell) => isBehind() || isCutShort(cell) || ("draft" in cell.dataset && !cell.ariaInvalid);
let copyingLater = null;
/** The button was pressed, so the person is told once it is copied. */
let announces = false;

/** A copy must be given at once, so one that needs the server is asked for again when the answer is here. */
async function copyLater(range, type, tells) {
  if (isBehind() || cellsOf(range).flat().some((cell) => "draft" in cell.dataset)) await inOrder(refresh);
  const rows = cellsOf(range);
  if (!(await readWhole(rows.flat()))) return;
  copyingLater = { range, rows, type, tells };
  if (!document.execCommand("copy")) complain(words("copyAgain"));
  copyingLater = null;
}

function copy(event) {
  if (!isAtGrid() && !copyingLater) return;
  const { range = selectedRange(), rows = cellsOf(range), type = event.type, tells = announces } = copyingLater ?? {};
  if (!rows.length) return;
  event.preventDefault();
  if (!copyingLater && rows.some((cells) => cells.some(isUnsettled))) return copyLater(range, type, tells);
  const exact = {};
  for (const [source, column] of range.columns.entries()) {
    if (["link", "user"].includes(editorType(column))) exact[column] = { source, texts: rows.map((cells) => exactTextOf(cells[source])) };
  }
  event.clipboardData.setData("text/plain", formatRows(rows.map((cells) => cells.map(textOf))));
  event.clipboardData.setData(EXACT, JSON.stringify(exact));
  if (tells) toast(document.body.dataset.copied);
  // Files are copied by name only, so a cut leaves them.
  if (type === "cut") clear({ ...range, columns: range.columns.filter((column) => editorType(column) !== "attachment") });
}

async function pasteText(text, exact) {
  await moved();
  if (selectedRange().records.length) paste(parseRows(text), exact);
  else complain(words("noCell"));
}

/** Ends on the last record, so that the new ones are in sight and the keys go on from there. */
async function pasteNewRecords(text, exact) {
  const [column] = shownIds();
  await paste(parseRows(text), exact, { records: [], columns: [column] });
  const isIdle = () => document.activeElement.matches("body, main, #grid-end *") && !selectedRange().records.length;
  if (isIdle()) await jumpTo("end");
  if (isIdle() && recordIds().length) select(cellAt({ record: recordIds().at(-1), column }));
}

/** For a button, where there is no keyboard. */
export async function pasteFromClipboard() {
  const text = await navigator.clipboard?.readText().catch(() => null);
  if (text) pasteText(text);
  else complain(words("noClipboard"));
}

export function copyToClipboard() {
  focusGrid();
  announces = true;
  document.execCommand("copy");
  announces = false;
}

document.addEventListener("copy", copy);
document.addEventListener("cut", copy);
// Safari offers Copy only when text is selected, unless it is told otherwise.
for (const type of ["beforecopy", "beforecut"]) typing.addEventListener(type, (event) => isAtGrid() && event.preventDefault());

document.addEventListener("paste", (event) => {
  const focused = document.activeElement;
  const text = event.clipboardData.getData("text/plain");
  const adds = focused.closest("#grid-end") || (!recordRows().length && (focused.matches("body, main") || isAtGrid()));
  if (!text || !(adds || isAtGrid())) return;
  event.preventDefault();
  const exact = JSON.parse(event.clipboardData.getData(EXACT) || "{}");
  if (!adds) pasteText(text, exact);
  else if (shownIds().length) pasteNewRecords(text, exact);
});
