import { fromTemplate, on } from "./dom.js";

const SHOWN_FOR_MS = { success: 4000, error: 10000 };
const region = document.getElementById("toasts");

/** It takes the place of one that says the same, so that a failure which repeats is shown once. */
export function toast(message, level = "success") {
  for (const shown of region.querySelectorAll(".toast > span")) if (shown.textContent === message) shown.parentElement.remove();
  const element = fromTemplate("toast-template");
  element.classList.add(level);
  element.querySelector("span").textContent = message;
  region.append(element);
  // Showing it again lifts it above a dialog that opened since.
  region.hidePopover();
  region.showPopover();
  setTimeout(() => element.remove(), SHOWN_FOR_MS[level]);
  return element;
}

document.addEventListener("toast", ({ detail }) => toast(detail.message, detail.level));
on("click", ".toast button", (_event, button) => button.closest(".toast").remove());

region.showPopover();
for (const { dataset } of document.querySelectorAll("[data-toast]")) toast(dataset.toast, dataset.level);
