// A column's menu, and the menu of its total.
import { ask, openDialog } from "../ui/dialogs.js";
import { neighbour, on, placeNear } from "../ui/dom.js";
import { request } from "../ui/requests.js";
import { fit, freezeTo, moveBy, setHidden, setTotal, wantedIds } from "./layout/actions.js";
import { headers, orderedIds } from "./layout/columns.js";
import "./layout/dragging.js";
import "./layout/panel.js";
import { addressWith, change, entriesOf, frozenCount, withEntry } from "./layout/state.js";
import { grid, refresh } from "./rows.js";

const menu = document.getElementById("column-menu");
const totalMenu = document.getElementById("total-menu");
const LAST_HEADING = "last-heading";
let id;

const columnUrl = () => `${grid.dataset.url}/columns/${id}`;
const itemsOf = (popover) => [...popover.querySelectorAll("button:not([hidden])")];

async function changeTable(action, fields = {}) {
  if (!(await request(`${columnUrl()}/${action}`, { method: "POST", body: new URLSearchParams(fields) }))) return;
  change({ place: withEntry("place", id, null) });
  refresh();
}

/** Where the column goes among the table's own, to follow the unmoved column that it follows here. */
function placeInTable() {
  const [ids, moved] = [orderedIds(), entriesOf("place")];
  const before = ids.slice(0, ids.indexOf(id)).findLast((each) => !moved.has(each));
  return [...headers.keys()].filter((each) => each !== id).indexOf(before) + 1;
}

function open(popover, anchor, byKeyboard) {
  popover.showPopover();
  placeNear(popover, anchor);
  if (byKeyboard) itemsOf(popover)[0].focus();
}

function openTotals(anchor, byKeyboard) {
  const [offered, chosen] = [["", ...headers.get(id).dataset.totals.split(" ")], entriesOf("total").get(id) ?? ""];
  for (const item of totalMenu.querySelectorAll("button")) {
    item.hidden = !offered.includes(item.value);
    item.ariaPressed = item.value === chosen;
  }
  open(totalMenu, anchor, byKeyboard);
}

/** The page loads again, and goes on at this column's heading. */
function reopenWith(changes) {
  sessionStorage.setItem(LAST_HEADING, id);
  location.assign(addressWith(changes));
}

const actions = {
  edit: () => openDialog(columnUrl()),
  ascending: () => reopenWith({ sort: id }),
  descending: () => reopenWith({ sort: `-${id}` }),
  filter: () => openDialog(`${grid.dataset.url}/filter${location.search || "?"}&column=${id}&op=&value=`),
  group: () => reopenWith({ group: id }),
  total: (_item, event) => openTotals(headers.get(id), event.detail === 0),
  left: () => moveBy(id, -1),
  right: () => moveBy(id, 1),
  keep: () => changeTable("move", { to: placeInTable() }),
  fit: () => fit(headers.get(id)),
  freeze: () => freezeTo(id),
  unfreeze: () => freezeTo(null),
  hide: () => setHidden(id, true),
  delete: async (item) => (await ask(menu.dataset.confirm, item.textContent)) && changeTable("delete"),
};

on("click", "[data-column] > button", (event, button) => {
  id = button.parentElement.dataset.column;
  const ids = wantedIds();
  const place = ids.indexOf(id);
  const offered = {
    group: "groups" in button.parentElement.dataset,
    left: place > 0,
    right: place < ids.length - 1,
    keep: entriesOf("place").has(id),
    freeze: place + 1 !== frozenCount(),
    unfreeze: place < frozenCount(),
    hide: ids.length > 1,
  };
  for (const item of menu.querySelectorAll("[data-action]")) item.hidden = offered[item.dataset.action] === false;
  open(menu, button, event.detail === 0);
});

on("click", "#grid [data-total]", (_event, cell) => {
  id = cell.dataset.total;
  openTotals(cell);
});

on("click", "#column-menu [data-action]", (event, item) => actions[item.dataset.action](item, event));
on("click", "#total-menu button", (_event, item) => setTotal(id, item.value));

on("keydown", "#column-menu, #total-menu", (event, popover) => {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  neighbour(itemsOf(popover), document.activeElement, event.key).focus();
});

headers.get(sessionStorage.getItem(LAST_HEADING))?.firstElementChild.focus();
sessionStorage.removeItem(LAST_HEADING);
