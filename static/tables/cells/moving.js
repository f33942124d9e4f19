// Moving and stretching the selection. Keys that are pressed while a move waits for its rows are played afterwards.
import { isComposing } from "../../ui/dom.js";
import { toast } from "../../ui/toasts.js";
import { shownIds } from "../layout/columns.js";
import { grid, jumpTo, loadBelow, scroller } from "../rows.js";
import { currentCell, extendTo, reveal, select, selectRows, selection } from "../selection.js";
import { cellAt, nextCursor, placeOf, recordIds, recordRows, rowOf } from "./places.js";
import { words } from "./words.js";

const MOST_SELECTED = { rows: 2000, cells: 50_000 };
let waiting = null;
let heldKeys = [];
/** The record that was beside the current one, for when that is deleted. */
let neighbour = null;

const clamp = (value, length) => Math.min(Math.max(value, 0), length - 1);
const mostRows = () => Math.min(MOST_SELECTED.rows, Math.floor(MOST_SELECTED.cells / shownIds().length));

export async function moved() {
  while (waiting) await waiting;
}

function replay(event) {
  const { key, ctrlKey, metaKey } = event;
  if (!document.activeElement.dispatchEvent(new KeyboardEvent("keydown", event))) return;
  if (ctrlKey || metaKey) document.execCommand({ c: "copy", x: "cut" }[key] ?? "");
  else if (key === "Backspace") document.execCommand("delete");
  else if (key.length === 1) document.execCommand("insertText", false, key);
}

function afterLoading(rows, then) {
  waiting = rows.then(then).finally(() => {
    const keys = heldKeys;
    [waiting, heldKeys] = [null, []];
    keys.forEach(replay);
  });
}

function holdKey(event) {
  const isPaste = (event.ctrlKey || event.metaKey) && event.key === "v";
  if (!waiting || isComposing(event) || isPaste || !event.target.matches("#typing")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!event.repeat) heldKeys.push(event);
}

/** Where the keys start from when no cell is current. */
export function selectInSight() {
  const top = scroller.getBoundingClientRect().top + grid.tHead.offsetHeight;
  const record = (rowOf(neighbour) ?? recordRows().find((row) => row.getBoundingClientRect().top >= top - 1))?.dataset.id;
  const column = shownIds().find((id) => id === selection().current?.column) ?? shownIds()[0];
  if (record && column) select(cellAt({ record, column }));
}

function step(from, down, right, extend) {
  const [records, columns] = [recordIds(), shownIds()];
  const record = records[clamp(records.indexOf(from.record) + down, records.length)];
  const place = { record, column: columns[clamp(columns.indexOf(from.column) + right, columns.length)] };
  if (!record) return;
  if (!extend) return select(cellAt(place));
  const isWholeRows = selection().isWholeRows && !right;
  reveal(isWholeRows ? rowOf(record).cells[0] : cellAt(place));
  extendTo(place, isWholeRows);
}

function sayIfPartial(cursor) {
  if (cursor) toast(words("partlySelected", { count: selection().records.length }));
}

/** By rows and columns, stopping at the table's edges. With `extend`, the far corner of the range moves. */
export function move(down, right, extend = false) {
  if (!currentCell()) return selectInSight();
  const { current, corner } = selection();
  const from = extend && cellAt(corner) ? corner : current;
  const go = () => step(from, down, right, extend);
  const records = recordIds();
  if (Math.abs(down) === Infinity && !extend) afterLoading(jumpTo(down > 0 ? "end" : "start"), go);
  else if (down === Infinity) afterLoading(loadBelow(rowOf(current.record), mostRows() - 1), () => (go(), sayIfPartial(nextCursor())));
  else if (records.indexOf(from.record) + down >= records.length && nextCursor()) afterLoading(loadBelow(rowOf(from.record), down), go);
  else go();
  if (down === -Infinity && extend) sayIfPartial(grid.tBodies[0].dataset.previous);
}

export function selectAll() {
  const load = async () => {
    await jumpTo("start");
    if (recordRows().length) await loadBelow(recordRows()[0], mostRows() - 1);
  };
  afterLoading(load(), () => {
    selectRows(recordIds());
    sayIfPartial(nextCursor());
  });
}

addEventListener("keydown", holdKey, true);
grid.addEventListener("selection-changed", () => {
  if (!currentCell()) return;
  const records = recordIds();
  const last = records.indexOf(selection().records.findLast((id) => records.includes(id)) ?? placeOf(currentCell()).record);
  neighbour = records[last + 1] ?? records[records.indexOf(selection().records[0]) - 1];
});
