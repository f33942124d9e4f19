import { isComposing, on } from "./dom.js";
import { holdsTypedText } from "./typed.js";

const dialog = document.getElementById("dialog");
const confirmation = document.getElementById("confirm");

/** Ask before something that is hard to take back. Resolves to whether the person agreed. */
export function ask(question, action) {
  const agree = confirmation.querySelector("[value=yes]");
  confirmation.querySelector("p").textContent = question;
  agree.textContent = action || agree.dataset.label;
  confirmation.returnValue = "";
  confirmation.showModal();
  return new Promise((resolve) => {
    confirmation.addEventListener("close", () => resolve(confirmation.returnValue === "yes"), { once: true });
  });
}

/** Shows in the dialog what this address answers with. `options` are those of `htmx.ajax`. */
export function openDialog(address, options) {
  // A failure is shown like that of any other request.
  htmx.ajax("GET", address, { ...options, target: dialog }).catch(() => {});
}

// A slow answer must not replace what the person has opened since.
let lastOpening;
const opensDialog = ({ target, verb }) => target === dialog && verb === "get";
document.addEventListener("htmx:beforeSend", ({ detail }) => opensDialog(detail.requestConfig) && (lastOpening = detail.xhr));
dialog.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (opensDialog(detail.requestConfig) && detail.xhr !== lastOpening) detail.shouldSwap = false;
});

/** A form that is opened for a record has that record filled in, and starts at what is left. */
function firstStop() {
  const stops = [...dialog.querySelectorAll("[autofocus], .dialog-body :is(input:not([type=hidden], [type=radio]:not(:checked)), select, textarea)")];
  if (!stops[0]?.matches(".for-record [role=combobox]") || !stops[0].value) return stops[0];
  return stops.find(({ value }) => !value) ?? dialog.querySelector(".dialog-footer .primary");
}

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target !== dialog) return;
  if (!dialog.open) dialog.showModal();
  firstStop()?.focus();
});

document.addEventListener("htmx:confirm", async (event) => {
  const { question, elt, issueRequest } = event.detail;
  if (!question) return;
  event.preventDefault();
  if (await ask(question, elt.dataset.confirmLabel)) issueRequest(true);
});

async function askBeforeDiscarding(event) {
  if (!holdsTypedText("#dialog form") || event.defaultPrevented) return;
  event.preventDefault();
  if (await ask(dialog.dataset.unsaved, dialog.dataset.discard)) dialog.close();
}

// A phone's back gesture cancels. Browsers let a page refuse that only once in a row, so Esc is caught as a key.
dialog.addEventListener("cancel", (event) => event.target === dialog && askBeforeDiscarding(event));
addEventListener("keydown", (event) => {
  const isOnTop = document.querySelectorAll("dialog[open]").length === 1 && !dialog.querySelector(":popover-open");
  if (event.key === "Escape" && isOnTop && !isComposing(event)) askBeforeDiscarding(event);
});

// Only an answer to the dialog's own content closes it, and not one to a comment on the record that it shows.
dialog.addEventListener("close-dialog", ({ target }) => target.closest("room-conversation") || dialog.close());
on("click", "dialog [data-close]", (_event, button) => button.closest("dialog").close());

// A stray click outside must not throw away what was typed into a form.
on("mousedown", "dialog", (event, element) => {
  // The dialog is the target on its backdrop, but also on its scroll bar and under its content.
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const isOutside = event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom;
  if (event.target === element && isOutside && !element.querySelector("form[hx-post]")) element.close();
});
