// What people can do to the layout.
import { refresh } from "../rows.js";
import { applySizes, headers, orderedIds, setWidth, shownIds } from "./columns.js";
import { change, entriesOf, recall, reset, textOf, withEntry } from "./state.js";

/** As the address has them, which is ahead of the page while the rows are being fetched. */
export function wantedIds() {
  const hidden = entriesOf("hide");
  return orderedIds().filter((id) => !hidden.has(id));
}

export function resize(header, width) {
  setWidth(header, width);
  change({ width: withEntry("width", header.dataset.column, parseInt(header.style.width) || null) });
  applySizes();
}

/** Makes it as wide as the widest value that is loaded. */
export function fit(header) {
  const rows = header.closest("table").querySelectorAll("tr[data-id]");
  const name = header.querySelector(".truncate");
  setWidth(header, 1);
  const widths = [...rows].map((row) => row.cells[header.cellIndex].scrollWidth + 14);
  resize(header, Math.max(name.scrollWidth + 64, ...widths));
}

/** Puts a column on the other side of `target`. */
export async function movePast(id, target) {
  const ids = orderedIds();
  if (!target || target === id) return;
  const place = ids.indexOf(target);
  ids.splice(place, 0, ...ids.splice(ids.indexOf(id), 1));
  const moved = entriesOf("place").set(id);
  const isHome = String(ids) === String([...headers.keys()]);
  change({ place: isHome ? "" : textOf(ids.map((each, at) => [each, at]).filter(([each]) => moved.has(each))) });
  await refresh();
  headers.get(id).scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function moveBy(id, step) {
  const ids = wantedIds();
  return movePast(id, ids[ids.indexOf(id) + step]);
}

export function setHidden(id, isHidden) {
  change({ hide: withEntry("hide", id, isHidden ? undefined : null) });
  return refresh();
}

/** Freezes the columns up to this one, or with null none. */
export function freezeTo(id) {
  change({ freeze: shownIds().indexOf(id) + 1 });
  applySizes();
}

export function setTotal(id, name) {
  change({ total: withEntry("total", id, name || null) });
  return refresh();
}

export function resetLayout() {
  reset();
  applySizes();
  return refresh();
}

if (recall()) {
  applySizes();
  refresh();
}
