// The toolbar's list of columns to show, with grouping and freezing.
import { fromTemplate } from "../../ui/dom.js";
import { nameOf } from "../cells/places.js";
import { freezeTo, resetLayout, setHidden, wantedIds } from "./actions.js";
import { headers, orderedIds, shownIds } from "./columns.js";
import { addressWith, frozenCount } from "./state.js";

const panel = document.getElementById("layout-panel");
const [list, group, frozen, badge] = ["layout-columns", "layout-group", "layout-freeze", "hidden-count"].map((id) => document.getElementById(id));
const grouping = new URLSearchParams(location.search).get("group")?.replace("-", "");

function offer(select, ids, chosen) {
  select.replaceChildren(select.options[0], ...ids.map((id) => new Option(nameOf(id), id)));
  select.value = ids.includes(chosen) ? chosen : "";
}

function update() {
  const shown = wantedIds();
  badge.textContent = badge.dataset.words.replace("{count}", headers.size - shown.length);
  badge.hidden = shown.length === headers.size || !shown.length;
  if (!panel.matches(":popover-open")) return;
  offer(frozen, shown, shown[frozenCount() - 1]);
  for (const box of list.querySelectorAll("input")) {
    box.checked = shown.includes(box.value);
    box.disabled = box.checked && shown.length === 1;
  }
}

function draw() {
  const [ids, shown] = [orderedIds(), shownIds()];
  offer(group, ids.filter((id) => "groups" in headers.get(id).dataset), grouping);
  offer(frozen, shown, shown[frozenCount() - 1]);
  const rows = ids.map((id) => {
    const row = fromTemplate("layout-column");
    Object.assign(row.firstElementChild, { value: id, checked: shown.includes(id) });
    row.lastElementChild.textContent = nameOf(id);
    return row;
  });
  list.replaceChildren(...rows);
}

panel.addEventListener("beforetoggle", ({ newState }) => newState === "open" && draw());
panel.addEventListener("toggle", update);
list.addEventListener("change", ({ target }) => setHidden(target.value, !target.checked));
frozen.addEventListener("change", () => freezeTo(frozen.value));
group.addEventListener("change", () => location.assign(addressWith({ group: group.value })));
document.getElementById("layout-reset").addEventListener("click", resetLayout);
document.addEventListener("state-changed", update);
update();
