// The lines on screen. One is replaced only when its markup changes, so selections and loaded cards stay.
import { on, setChildren } from "../ui/dom.js";

const sources = new WeakMap();

/** Call it before htmx has touched the lines. */
export function noteSources(list) {
  for (const line of list.children) sources.set(line, line.outerHTML);
}

/** The first `count` lines stay, and the fresh ones replace the rest. */
export function merge(list, fresh, count = 0) {
  const old = new Map([...list.children].slice(count).map((line) => [line.id, line]));
  const wanted = [...fresh.children].map((line) => {
    if (sources.get(old.get(line.id)) === line.outerHTML) return old.get(line.id);
    sources.set(line, line.outerHTML);
    return line;
  });
  for (const line of setChildren(list, wanted, count)) {
    const more = old.get(line.id)?.querySelector(":scope > .talk-more");
    if (more && line.querySelector("[data-unfold]")) unfold(line, more);
  }
}

/** `more` is what the card showed before it was replaced, and stays until the fresh content comes. */
function unfold(card, more = Object.assign(document.createElement("div"), { className: "talk-more" })) {
  const button = card.querySelector("[data-unfold]");
  button.setAttribute("aria-expanded", "true");
  card.append(more);
  htmx.ajax("GET", button.dataset.unfold, { source: button, target: more });
}

on("click", "[data-unfold]", (_event, button) => {
  const card = button.closest(".talk-card");
  if (button.getAttribute("aria-expanded") !== "true") return unfold(card);
  button.setAttribute("aria-expanded", "false");
  card.querySelector(":scope > .talk-more").remove();
});
