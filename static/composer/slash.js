// "/" at the start of the message box finds a command to run.
import { highlight, on, steerList } from "../ui/dom.js";
import { request } from "../ui/requests.js";

const box = document.getElementById("message");
const menu = document.getElementById("slash-menu");
let lookup;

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
  // Until the new list arrives, Enter must not pick from the old one.
  highlight(box, menu, null);
  const query = new URLSearchParams({ q: box.value.slice(1).trim() });
  const html = await (await request(`${menu.dataset.url}?${query}`, { signal: lookup.signal }))?.text().catch(() => null);
  if (!html) return;
  htmx.swap(menu, html, { swapStyle: "innerHTML" });
  menu.hidden = false;
  highlight(box, menu, menu.querySelector("[role=option]"));
}

box.addEventListener("input", update);
box.addEventListener("focus", update);
box.addEventListener("blur", close);
box.addEventListener("keydown", (event) => {
  if (event.key === "Escape") close();
  else if (isSlash()) steerList(event, box, menu);
});

menu.addEventListener("mousedown", (event) => event.preventDefault());
on("click", "#slash-menu [data-form]", (_event, option) => {
  box.value = "";
  close();
  htmx.ajax("GET", option.dataset.form, "#dialog");
});
