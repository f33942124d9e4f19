// The layout lives in the address, as pages/grid/layout.py reads it. The last one is remembered for the bare address.
const KEYS = ["hide", "place", "width", "total", "freeze"];
const memory = `layout ${document.getElementById("grid").dataset.url}`;
const current = () => new URLSearchParams(location.search);

/** A parameter such as "col_a-120.col_b-80", as a Map by column id. */
export function entriesOf(name) {
  return new Map((current().get(name) ?? "").split(".").filter(Boolean).map((entry) => entry.split("-")));
}

export const textOf = (entries) => [...entries].map((entry) => entry.filter((part) => part !== undefined).join("-")).join(".");

/** The text of that parameter with one column's entry set, or removed if `value` is null. */
export function withEntry(name, column, value) {
  const entries = entriesOf(name);
  if (value === null) entries.delete(column);
  else entries.set(column, value);
  return textOf(entries);
}

export const frozenCount = () => Number(current().get("freeze")) || 0;

export function addressWith(changes, address = location) {
  const url = new URL(address);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url;
}

export function change(changes) {
  history.replaceState(null, "", addressWith(changes));
  for (const link of document.querySelectorAll("a[data-keeps-layout]")) link.href = addressWith(changes, link.href);
  if (!current().has("view")) localStorage.setItem(memory, new URLSearchParams([...current()].filter(([name]) => KEYS.includes(name))));
  document.dispatchEvent(new Event("state-changed"));
}

export const reset = () => change(Object.fromEntries(KEYS.map((name) => [name, ""])));

/** Whether there was a layout to bring back. */
export function recall() {
  const remembered = localStorage.getItem(memory);
  if (!remembered || [...current().keys()].some((name) => name !== "record")) return false;
  change(Object.fromEntries(new URLSearchParams(remembered)));
  return true;
}
