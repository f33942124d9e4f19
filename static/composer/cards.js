// The card that waits. Its trial is always of the inputs on screen, and so is what its button approves.
import { on } from "../ui/dom.js";
import { markField } from "../ui/forms.js";
import { refresh, thread } from "./thread.js";

const TYPING_PAUSE_MS = 350;
const FORM = "#approval form.inputs";
const toCard = document.getElementById("to-card");
let timer;
let edits = 0;
let editsWhenSent = 0;

function tryAgain(form) {
  clearTimeout(timer);
  timer = setTimeout(() => htmx.trigger(form, "retrial"), TYPING_PAUSE_MS);
}

on("input", FORM, ({ target }, form) => {
  edits++;
  document.getElementById("dry-run")?.replaceChildren();
  const trial = document.getElementById("trial");
  if (!trial) return;
  trial.querySelector(".trial").classList.add("outdated");
  document.getElementById("approve").disabled = true;
  // Text in a picker is a search, and no value until something is chosen or the box is left.
  if (!target.matches("[role=combobox]")) tryAgain(form);
});
on("focusout", `${FORM} [role=combobox]`, (_event, box) => thread.querySelector(".outdated") && tryAgain(box.form));

on("htmx:beforeRequest", FORM, () => {
  clearTimeout(timer);
  editsWhenSent = edits;
});
thread.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.elt.matches(FORM) && edits !== editsWhenSent) detail.shouldSwap = false;
});

// Whatever became of the request, the conversation knows: the answer may be lost, or another tab may have decided first.
on("htmx:afterRequest", "#approval form", ({ detail }, form) => {
  if (detail.xhr?.status === 0 && form.matches("[hx-trigger*=retrial]")) timer = setTimeout(() => tryAgain(form), 5000);
  // Its buttons are about to go. On a touch screen, focus in the box would bring up the keyboard.
  if (form.matches(".decision") && matchMedia("(pointer: fine)").matches) document.getElementById("message").focus();
  if (form.matches(".decision") || detail.xhr?.status === 409) refresh();
});

function markFaults() {
  const form = document.querySelector(FORM);
  for (const fault of form ? thread.querySelectorAll("[data-fault]") : []) {
    if (markField(form, fault.dataset.fault, fault.textContent)) fault.remove();
  }
}

// A trial's result may be under the card's buttons.
on("htmx:afterSwap", "#approval :is(#dry-run, .preview)", (_event, result) => result.scrollIntoView({ block: "nearest" }));

// A card that later messages have pushed out of sight is easy to forget.
const watcher = new IntersectionObserver((entries) => (toCard.hidden = entries.at(-1).isIntersecting));

function cardChanged() {
  markFaults();
  const card = document.getElementById("approval");
  watcher.disconnect();
  toCard.hidden = true;
  if (card) watcher.observe(card);
}

toCard.addEventListener("click", () => {
  document.getElementById("approval").scrollIntoView({ block: "start" });
});
thread.addEventListener("merged", cardChanged);
thread.addEventListener("htmx:afterSwap", cardChanged);
cardChanged();
