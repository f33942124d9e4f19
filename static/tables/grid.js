// The grid's page: its parts, its search box, and the record that its address asks for.
import { onSearch } from "../ui/dom.js";
import "./cells/keys.js";
import "./cells/pointer.js";
import { openRecord } from "./editing.js";
import "./headers.js";
import "./live.js";
import { refresh, reloadIfIdle, restart } from "./rows.js";
import { currentCell, focusGrid } from "./selection.js";

const search = document.getElementById("search");

function withSearch(address) {
  const url = new URL(address);
  if (search.value.trim()) url.searchParams.set("q", search.value);
  else url.searchParams.delete("q");
  return url;
}

onSearch(search, () => {
  history.replaceState(null, "", withSearch(location));
  for (const link of document.querySelectorAll("[data-keeps-search]")) link.href = withSearch(link.href);
  restart();
});
document.addEventListener("records-changed", refresh);
document.addEventListener("close", reloadIfIdle, true);
document.getElementById("dialog").addEventListener("close", () => {
  if (currentCell() && (document.activeElement === document.body || document.activeElement.closest("dialog"))) focusGrid();
});

// ?record= opens that record once, and not again on each reload.
const address = new URL(location);
const asked = address.searchParams.get("record");
if (/^\d+$/.test(asked)) {
  address.searchParams.delete("record");
  history.replaceState(null, "", address);
  openRecord(asked);
}
