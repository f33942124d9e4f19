import { fromTemplate, isComposing, on } from "./dom.js";
import { toast } from "./toasts.js";

let errorCount = 0;

export function clearErrors(scope) {
  for (const error of scope.querySelectorAll(".field-error, .form-error")) error.remove();
  for (const control of scope.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

export function markField(form, name, message) {
  const quoted = `"${CSS.escape(name)}"`;
  const field = form.querySelector(`.field[data-field=${quoted}], .field [name=${quoted}]`)?.closest(".field");
  if (!field?.checkVisibility()) return false;
  const error = Object.assign(document.createElement("p"), {
    className: "field-error",
    id: `field-error-${++errorCount}`,
    role: "alert",
    textContent: message,
  });
  field.append(error);
  if (field.matches("details")) field.open = true;
  const control = field.querySelector("input:not([type=hidden]), select, textarea");
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-errormessage", error.id);
  return true;
}

/** Whether the refusal names fields, and each now shows its message. */
export function markFields(form, fields = {}) {
  const marked = Object.entries(fields).map(([name, message]) => markField(form, name, message));
  form.querySelector("[aria-invalid]")?.focus();
  return marked.length > 0 && marked.every(Boolean);
}

/** Show a refusal at the fields that it names, else in the form that was sent if that is still on screen, else as a toast. */
export function showRefusal(refusal, source) {
  const form = source?.closest("form");
  placeRefusal(refusal, form);
  form?.dispatchEvent(new CustomEvent("refused", { bubbles: true, detail: refusal }));
}

function placeRefusal({ message, fields }, form) {
  if (!form?.querySelector(".field") || !form.checkVisibility()) return toast(message, "error");
  clearErrors(form);
  if (markFields(form, fields)) return;
  const notice = fromTemplate("form-error-template");
  notice.querySelector("span").textContent = message;
  (form.querySelector("[data-errors]") ?? form.querySelector(".dialog-body, .card-body") ?? form).prepend(notice);
  notice.scrollIntoView({ block: "nearest" });
}

on("htmx:beforeRequest", "form", (event, form) => {
  if (event.target === form) clearErrors(form);
});
on("input", ".field", (event) => clearErrors(event.target.closest(".field")));

on("keydown", "textarea[data-enter-sends]", (event, box) => {
  if (event.key !== "Enter" || event.shiftKey || isComposing(event) || event.defaultPrevented) return;
  event.preventDefault();
  box.form.requestSubmit();
});

on("click", "[data-copy]", async (_event, button) => {
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  // Browsers offer the clipboard only over HTTPS and on localhost. If the older way fails too, the text is left selected.
  const isWritten = await navigator.clipboard?.writeText(source.textContent).then(() => true, () => false);
  if (isWritten || document.execCommand("copy")) toast(document.body.dataset.copied);
});

on("htmx:load", "dialog", (_event, dialog) => {
  const local = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const option = dialog.querySelector(`[data-local-time-zone] [value="${local}"]`);
  if (option) option.selected = true;
});
