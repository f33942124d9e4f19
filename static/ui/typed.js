// Knows which forms hold typing that has not been sent, and has the browser ask before a page that has some is left.
import { on } from "./dom.js";

const filled = new WeakSet();

on("input", "form[hx-post]", (_event, form) => filled.add(form));
on("htmx:beforeOnLoad", "form", ({ target, detail: { xhr } }, form) => {
  // A button of the form, such as Preview, can send it without saving it.
  if (xhr.status < 300 && (target === form || xhr.getResponseHeader("HX-Redirect"))) filled.delete(form);
});

/** Whether any form on the page that matches `selector` does. */
export function holdsTypedText(selector = "form") {
  return [...document.querySelectorAll(selector)].some((form) => filled.has(form) && form.checkVisibility());
}

addEventListener("beforeunload", (event) => holdsTypedText("#dialog form, form[data-asks-before-leaving]") && event.preventDefault());
