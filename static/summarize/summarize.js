// The result follows each choice. A menu that changes other controls has the server draw them first.
import { isComposing, on } from "../ui/dom.js";

const TYPING_PAUSE_MS = 300;
const form = document.getElementById("summary");
const result = document.getElementById("summary-result");
let timer;

/** It shows the earlier choices until it is drawn again, so it must not be saved or pinned. */
function markOutdated() {
  clearTimeout(timer);
  htmx.trigger(result, "htmx:abort");
  result.ariaBusy = "true";
  for (const button of result.querySelectorAll("[hx-get]")) button.disabled = true;
}

function refresh(wait = 0) {
  markOutdated();
  timer = setTimeout(() => htmx.trigger(result, "refresh"), wait);
}

for (const type of ["input", "compositionend"]) {
  form.addEventListener(type, (event) => {
    if (!isComposing(event) && !event.target.matches("[hx-get]")) refresh(TYPING_PAUSE_MS);
  });
}

// What was typed or chosen while the controls were on their way is not in them, so they are asked for again.
let asked;
const choices = () => new URLSearchParams(new FormData(form)).toString();
form.addEventListener("htmx:beforeRequest", ({ target }) => {
  if (target === form) return;
  asked = choices();
  markOutdated();
});
form.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { elt } = detail.requestConfig;
  if (elt === form || !detail.shouldSwap || asked === choices()) return;
  detail.shouldSwap = false;
  setTimeout(() => htmx.trigger(elt, elt.matches("select") ? "change" : "click"));
});

on("htmx:afterSettle", "#summary-controls", () => refresh());
result.addEventListener("htmx:afterSettle", () => (result.ariaBusy = null));

on("click", "#summary-result .chart-switch button", (_event, button) => {
  form.elements.chart.value = button.value;
  refresh();
});

// Enter in a box would load the page again.
form.addEventListener("submit", (event) => event.preventDefault());
