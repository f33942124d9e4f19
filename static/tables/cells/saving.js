// Saving one cell. What was typed is drawn over the cell until its row is read again, or stays there marked if it is refused.
import { messageIn } from "../../ui/fetching.js";
import { request } from "../../ui/requests.js";
import { toast } from "../../ui/toasts.js";
import { grid, refresh } from "../rows.js";
import { inOrder, isBehind, remember } from "./history.js";
import { cellAt, describe, placeOf, valuesOf } from "./places.js";
import { holdPage } from "./unsaved.js";
import { complain, words } from "./words.js";

const keyOf = ({ record, column }) => `${record} ${column}`;
const drafts = new Map();
/** What the person takes a cell to hold. Until its row is drawn again, that follows their own saves. */
const beliefs = new Map();

export const draftAt = (place) => drafts.get(keyOf(place));

export function beliefAbout(cell) {
  return (!isBehind() && beliefs.get(keyOf(placeOf(cell)))) || { values: valuesOf(cell), saves: 0, isOld: isBehind() };
}

function draw({ place, text, refusal }) {
  const cell = cellAt(place);
  if (!cell) return;
  cell.dataset.draft = text;
  if (refusal) Object.assign(cell, { ariaInvalid: "true", title: refusal });
}

export function dropDraft(place) {
  draftAt(place)?.release?.();
  drafts.delete(keyOf(place));
  for (const name of ["data-draft", "aria-invalid", "title"]) cellAt(place)?.removeAttribute(name);
}

export const refusedPlaces = () => [...drafts.values()].filter((draft) => draft.refusal).map((draft) => draft.place);

/** Resolves to the reason, if it was not saved. */
async function send(place, values, belief) {
  let cause = words("notChosen");
  const { record, column } = place;
  // Their own paste or undo is no conflict with what they typed over it.
  if (belief.isOld) await refresh();
  if (belief.isOld && cellAt(place)) Object.assign(belief, { values: valuesOf(cellAt(place)), isOld: false });
  const was = belief.values.map((value) => [`${column}-was`, value]);
  const body = new URLSearchParams([["field", column], ...values.map((value) => [column, value]), ...was]);
  const response = await request(`${grid.dataset.url}/records/${record}`, { method: "POST", body, refused: ({ message }) => (cause = message) });
  if (!response) return cause;
  const [run, message] = [response.headers.get("X-Run-Id"), messageIn(response.headers.get("HX-Trigger"))];
  if (run) belief.values = values;
  if (message) toast(message);
  remember(run, describe(place), { records: [record], columns: [column] });
}

/** `values` may be a promise, which gives null if `text` names no choice. Resolves to whether the value was refused. */
export function save(place, text, values, belief) {
  const draft = { place, text };
  dropDraft(place);
  drafts.set(keyOf(place), draft);
  draw(draft);
  beliefs.set(keyOf(place), belief);
  belief.saves += 1;

  function refused(cause) {
    complain(words("notSaved", { place: describe(place), cause }));
    if (draftAt(place) === draft) draw(Object.assign(draft, { refusal: cause, release: holdPage() }));
  }

  return inOrder(async () => {
    const known = await values;
    const cause = known ? await send(place, known, belief) : words("noChoice", { text });
    if (cause) refused(cause);
    refresh().then(() => {
      if (!(belief.saves -= 1) && beliefs.get(keyOf(place)) === belief) beliefs.delete(keyOf(place));
      if (draftAt(place) === draft && !draft.refusal) dropDraft(place);
    });
    return Boolean(draft.refusal);
  });
}

grid.addEventListener("rows-changed", () => drafts.forEach(draw));
