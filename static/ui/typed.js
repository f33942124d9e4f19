// Knows which forms hold typing that has not been sent, and has the browser ask before a page that has some is left.
import { on } from "./dom.js";

const filled = new WeakSet();

on("input", "form[hx-post]", (_event, form) => filled.add(form));
on("htmx:beforeOnLoad", "form", ({ target, detail: { xhr } }, form) => {
  // A button of the form, such as Preview, can send it without saving it.
  if (xhr.status < 300 && (target === form || xhr.getResponseHeader("HX-Redirect"))) filled.delete(form);
});

/** Whether any form on the page that matches `selector` does. */
export function holdsTypedText(selector) {
  return [...document.querySelectorAll(selector)].some((form) => filled.has(form) && form.checkVisibility());
}

const otherHolders = [];

/** For typing that is kept outside a form, such as in a cell. `isHolding` tells whether there is any now. */
export const countAsUnsent = (isHolding) => otherHolders.push(isHolding);

/** Whether the page holds anything that was typed and has not reached the server. */
export const holdsUnsent = () => holdsTypedText("form") || otherHolders.some((isHolding) => isHolding());

addEventListener("beforeunload", (event) => holdsTypedText("#dialog form, form[data-asks-before-leaving]") && event.preventDefault());
