// The order of one's own writes, and undoing and redoing them. A redo is the undo of an undo.
import { ask } from "../../ui/dialogs.js";
import { messageIn } from "../../ui/fetching.js";
import { request } from "../../ui/requests.js";
import { grid, refresh } from "../rows.js";
import { currentCell, focusGrid, reveal, selectRange, selection } from "../selection.js";
import { cellsOf } from "./places.js";
import { holdPage } from "./unsaved.js";
import { tell, words } from "./words.js";

const stacks = { undo: [], redo: [] };
let queue = Promise.resolve();
let unshown = 0;

/** Writes go in the order in which they were made. */
export function inOrder(write) {
  const release = holdPage();
  const result = queue.then(write).finally(release);
  queue = result.catch(reportError);
  return result;
}

/** Whether the rows are still to show a write whose values only the server knows, such as a paste or an undo. */
export const isBehind = () => unshown > 0;

/** For such a write. */
export function writeAndReread(write) {
  const count = (step) => grid.toggleAttribute("data-behind", (unshown += step) > 0);
  count(1);
  return inOrder(write).finally(() => refresh().finally(() => count(-1)));
}

function showButtons() {
  for (const [name, stack] of Object.entries(stacks)) document.getElementById(name)?.toggleAttribute("hidden", !stack.length);
}

/** `what` names the change to the person, and `range` is selected when it is undone. */
export function remember(run, what, range) {
  if (!run) return;
  stacks.undo.push({ run, what, range });
  stacks.redo.length = 0;
  showButtons();
}

/** A change that cannot be taken back stays on top until the person agrees to pass over it. */
async function takeBack(from, to) {
  const change = stacks[from].at(-1);
  if (!change) return;
  const selected = selection();
  let refusal;
  const response = await request(`${grid.dataset.url}/undo/${change.run}`, { method: "POST", refused: (facts) => (refusal = facts) });
  const run = response?.headers.get("X-Run-Id");
  const cause = refusal && words(`${from}Refused`, { what: change.what, cause: refusal.message });
  if (response || (cause && (await ask(cause, words("skip"))))) stacks[from] = stacks[from].filter((each) => each !== change);
  if (run) stacks[to].push({ ...change, run });
  showButtons();
  if (!response) return;
  tell(run ? words(`${from}Done`, change) : messageIn(response.headers.get("HX-Trigger")));
  const isIdle = selection() === selected && !document.querySelector("#entry.open, #editor:popover-open");
  if (!change.range || !isIdle || !cellsOf(change.range).length) return;
  selectRange(change.range);
  reveal(currentCell());
}

export const undo = () => writeAndReread(() => takeBack("undo", "redo"));
export const redo = () => writeAndReread(() => takeBack("redo", "undo"));

for (const [name, action] of Object.entries({ undo, redo })) {
  document.getElementById(name)?.addEventListener("click", () => {
    if (currentCell()) focusGrid();
    action();
  });
}

document.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
  const run = xhr.getResponseHeader("X-Run-Id");
  if (run) remember(run, messageIn(xhr.getResponseHeader("HX-Trigger")) || words("lastChange"));
});
