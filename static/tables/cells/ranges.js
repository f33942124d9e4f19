// Pasting, filling, clearing and deleting what is selected. Each is one run, which writes all of it or nothing.
import { ask } from "../../ui/dialogs.js";
import { messageIn } from "../../ui/fetching.js";
import { newKey, request } from "../../ui/requests.js";
import { toast } from "../../ui/toasts.js";
import { shownIds } from "../layout/columns.js";
import { grid, refresh } from "../rows.js";
import { selectRange, selectedRange } from "../selection.js";
import { isBehind, remember, writeAndReread } from "./history.js";
import { cellsOf, editorType, nameOf, nextCursor, recordIds } from "./places.js";
import { correct } from "./refused_paste.js";
import { draftAt, dropDraft, refusedPlaces } from "./saving.js";
import { exactTextOf, readWhole } from "./texts.js";
import { complain, tell, words } from "./words.js";

const takesText = (column) => ![undefined, "attachment"].includes(editorType(column));
const refuseColumns = (columns) => complain(words("readOnly", { column: columns.slice(0, 3).map(nameOf).join(", ") }));

/** Resolves to the refusal, if there is one. */
async function send(path, range, key = newKey()) {
  let refusal;
  // Percent-encoding would take the server longer to read than the cells take to write.
  const body = new FormData();
  body.set("range", JSON.stringify({ ...range, records: range.records.map(Number) }));
  const options = { method: "POST", body, headers: { "Idempotency-Key": key }, refused: (facts) => (refusal = facts) };
  const response = await request(`${grid.dataset.url}/range/${path}${location.search}`, options);
  if (!response) return refusal;
  const { records, columns = shownIds() } = range;
  const message = messageIn(response.headers.get("HX-Trigger"));
  for (const place of refusedPlaces()) if (records.includes(place.record) && columns.includes(place.column)) dropDraft(place);
  tell(message);
  remember(response.headers.get("X-Run-Id"), message, { records, columns });
}

async function sendOrComplain(path, range) {
  const refusal = await send(path, range);
  if (refusal) complain(`${words("nothingChanged")} ${refusal.message}`);
}

/** A block that fits into the selection a whole number of times is repeated over it. */
function targetOf(block, selected) {
  const [height, width] = [block.length, block[0].length];
  const from = (ids, first, count) => ids.slice(ids.indexOf(first)).slice(0, count);
  const columns = selected.columns.length % width ? from(shownIds(), selected.columns[0], width) : selected.columns;
  if (!selected.records.length) return { records: [], columns, height };
  if (selected.records.length % height === 0) return { records: selected.records, columns, height: selected.records.length };
  return { records: from(recordIds(), selected.records[0], height), columns, height, after: nextCursor() };
}

/** `exact` has, by column id, the texts that were copied from that very column. With no records selected, the rows are added. */
export function paste(block, exact = {}, selected = selectedRange()) {
  const { records, columns, height, after } = targetOf(block, selected);
  const width = block[0].length;
  if (columns.length < width) return complain(words("tooWide", { width, room: columns.length, column: nameOf(columns[0]) }));
  const written = columns.map((column, position) => ({ column, source: position % width })).filter(({ column }) => takesText(column));
  if (!written.length) return refuseColumns(columns);
  const textAt = (row, { column, source }) => (exact[column]?.source === source ? exact[column].texts[row] : block[row][source]);
  const rows = Array.from({ length: height }, (_each, row) => written.map((target) => textAt(row % block.length, target)));
  const range = { action: "paste", records, after, columns: written.map(({ column }) => column), rows, answers: {} };
  const skipped = columns.filter((column) => !takesText(column));
  selectRange({ records, columns });
  return writeAndReread(async () => {
    // One key for every try, so that a paste whose answer was lost does not add its records twice.
    const key = newKey();
    for (let refusal; (refusal = await send("write", range, key)); ) if (!(await correct(range, refusal))) return;
    if (skipped.length) toast(words("skipped", { columns: skipped.map(nameOf).join(", ") }));
  });
}

/** Copies the first selected row into the others, or the row above into a single one. */
export function fillDown() {
  const selected = selectedRange();
  const [columns, ids] = [selected.columns.filter(takesText), recordIds()];
  const [source, ...records] = selected.records.length === 1 ? [ids[ids.indexOf(selected.records[0]) - 1], ...selected.records] : selected.records;
  if (!source) return;
  if (!columns.length) return refuseColumns(selected.columns);
  const wasBehind = isBehind();
  return writeAndReread(async () => {
    // A value that was typed or pasted a moment ago is the one to copy.
    if (wasBehind || columns.some((column) => draftAt({ record: source, column }))) await refresh();
    const [cells] = cellsOf({ records: [source], columns });
    if (!cells) return complain(grid.dataset.gone);
    if (columns.some((column) => draftAt({ record: source, column })?.refusal)) return complain(words("mendFirst"));
    if (!(await readWhole(cells))) return;
    await sendOrComplain("write", { action: "fill", records, columns, rows: Array(records.length).fill(cells.map(exactTextOf)) });
  });
}

export function clear(selected = selectedRange()) {
  const { records } = selected;
  const columns = selected.columns.filter(editorType);
  if (!records.length) return;
  if (!columns.length) return refuseColumns(selected.columns);
  const blank = columns.map((column) => (editorType(column) === "boolean" ? "false" : ""));
  return writeAndReread(() => sendOrComplain("write", { action: "clear", records, columns, rows: Array(records.length).fill(blank) }));
}

export async function deleteRecords() {
  const { records } = selectedRange();
  if (!records.length || !document.getElementById("undo")) return;
  const question = records.length > 1 ? words("deleteMany", { count: records.length }) : words("deleteOne", { record: records[0] });
  if (await ask(question, words("delete"))) await writeAndReread(() => sendOrComplain("delete", { records }));
}
