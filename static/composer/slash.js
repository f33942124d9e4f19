// "/" at the start of the message box finds a command to run.
import { openDialog } from "../ui/dialogs.js";
import { highlight, isComposing, on, steerList } from "../ui/dom.js";
import { request } from "../ui/requests.js";

const box = document.getElementById("message");
const menu = document.getElementById("slash-menu");
let lookup;
let updated;

export const isSlash = () => /^[/／][^\n]*$/.test(box.value);

function close() {
  lookup?.abort();
  menu.hidden = true;
  menu.replaceChildren();
  box.removeAttribute("aria-activedescendant");
}

async function update() {
  if (!isSlash()) return close();
  lookup?.abort();
  lookup = new AbortController();
  highlight(box, menu, null);
  const query = new URLSearchParams({ q: box.value.slice(1).trim() });
  const html = (await request(`${menu.dataset.url}?${query}`, { signal: lookup.signal }))?.text;
  if (!html) return;
  htmx.swap(menu, html, { swapStyle: "innerHTML" });
  menu.hidden = false;
  highlight(box, menu, menu.querySelector("[role=option]"));
}

for (const type of ["input", "focus"]) box.addEventListener(type, () => (updated = update()));
box.addEventListener("blur", close);
box.addEventListener("keydown", (event) => {
  if (event.key === "Escape") close();
  if (!isSlash() || isComposing(event)) return;
  if (event.key !== "Enter") return steerList(event, box, menu);
  event.preventDefault();
  updated?.then(() => menu.querySelector("[aria-selected=true]")?.click());
});

menu.addEventListener("mousedown", (event) => event.preventDefault());
on("click", "#slash-menu [data-form]", (_event, option) => {
  box.value = "";
  box.dispatchEvent(new Event("input"));
  openDialog(option.dataset.form);
});
