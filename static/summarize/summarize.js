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
    if (!isComposing(event) && !event.target.matches("[data-redraws]")) refresh(TYPING_PAUSE_MS);
  });
}

on("htmx:beforeRequest", "#summary [data-redraws]", markOutdated);
on("htmx:afterSettle", "#summary-controls", () => refresh());
result.addEventListener("htmx:afterSettle", () => (result.ariaBusy = null));

on("click", "#summary-result .chart-switch button", (_event, button) => {
  form.elements.chart.value = button.value;
  refresh();
});

// Enter in a box would load the page again.
form.addEventListener("submit", (event) => event.preventDefault());
