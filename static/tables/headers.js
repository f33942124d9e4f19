// A column's menu and its width.
import { ask } from "../ui/dialogs.js";
import { neighbour, on, placeNear } from "../ui/dom.js";
import { request } from "../ui/requests.js";
import { grid, refresh } from "./rows.js";

const menu = document.getElementById("column-menu");
const NARROWEST_PX = 64;
let header;

const columnUrl = () => `${grid.dataset.url}/columns/${header.dataset.column}`;

function sortBy(term) {
  const url = new URL(location);
  url.searchParams.set("sort", term);
  location.assign(url);
}

async function change(action, fields = {}) {
  if (await request(`${columnUrl()}/${action}`, { method: "POST", body: new URLSearchParams(fields) })) refresh();
}

const actions = {
  edit: () => htmx.ajax("GET", columnUrl(), "#dialog"),
  ascending: () => sortBy(header.dataset.column),
  descending: () => sortBy(`-${header.dataset.column}`),
  filter: () => htmx.ajax("GET", `${grid.dataset.url}/filter${location.search || "?"}&column=${header.dataset.column}&op=&value=`, "#dialog"),
  left: () => change("move", { to: Math.max(header.cellIndex - 2, 0) }),
  right: () => change("move", { to: header.cellIndex }),
  delete: async (item) => (await ask(menu.dataset.confirm, item.textContent)) && change("delete"),
};

on("click", "[data-column] > button", (event, button) => {
  header = button.parentElement;
  menu.showPopover();
  placeNear(menu, button);
  if (event.detail === 0) menu.querySelector("button").focus();
});

on("click", "#column-menu [data-action]", (_event, item) => actions[item.dataset.action](item));

menu.addEventListener("keydown", (event) => {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  neighbour([...menu.querySelectorAll("button")], document.activeElement, event.key).focus();
});

on("pointerdown", ".resizer", (event, handle) => {
  const cell = handle.parentElement;
  const offset = cell.offsetWidth - event.clientX;
  handle.setPointerCapture(event.pointerId);
  handle.onpointermove = ({ clientX }) => (cell.style.width = `${Math.max(NARROWEST_PX, offset + clientX)}px`);
  handle.onlostpointercapture = () => {
    handle.onpointermove = null;
    localStorage.setItem(`width-${cell.dataset.column}`, cell.style.width);
  };
});

for (const cell of grid.querySelectorAll("[data-column]")) cell.style.width = localStorage.getItem(`width-${cell.dataset.column}`) ?? "";
