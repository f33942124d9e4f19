// A control with data-redraws has the server draw a part of its form again.
// What was typed or chosen while that part was on its way is not in it, so it is asked for again.
import { on } from "./dom.js";

const valuesIn = (form) => String(new URLSearchParams(new FormData(form)));
const sent = new WeakMap();

on("htmx:beforeSend", "[data-redraws]", ({ detail: { xhr } }, control) => sent.set(xhr, valuesIn(control.form)));

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { elt: control, triggeringEvent } = detail.requestConfig;
  if (!detail.shouldSwap || !sent.has(detail.xhr) || !control.form || sent.get(detail.xhr) === valuesIn(control.form)) return;
  detail.shouldSwap = false;
  setTimeout(() => htmx.trigger(control, triggeringEvent.type));
});
