// A command's input form: rows that repeat, and its preview.
import { on } from "../ui/dom.js";
import { clearErrors } from "../ui/forms.js";

let rowCount = 0;
const changed = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/** Keep rows named 0, 1, 2…, so that the path in an error finds its field. */
function renumber(list) {
  const prefix = list.dataset.field;
  list.querySelectorAll(".input-row").forEach((row, position) => {
    const renamed = (path) => prefix + path.slice(prefix.length).replace(/^\[\w+\]/, `[${position}]`);
    for (const field of row.querySelectorAll("[data-field]")) field.dataset.field = renamed(field.dataset.field);
    for (const control of row.querySelectorAll("[name]")) control.name = `inputs.${renamed(control.name.slice("inputs.".length))}`;
  });
}

on("click", "[data-add-item]", (_event, button) => {
  const list = button.closest("fieldset");
  const rows = list.querySelector(".input-rows");
  rows.insertAdjacentHTML("beforeend", list.querySelector("template").innerHTML.replaceAll("__row__", `new${++rowCount}`));
  renumber(list);
  changed(list);
  rows.lastElementChild.querySelector("input:not([type=hidden]), select, textarea").focus();
});

on("click", "[data-remove-item]", (_event, button) => {
  const list = button.closest("fieldset");
  button.closest(".input-row").remove();
  renumber(list);
  changed(list);
  list.querySelector("[data-add-item]").focus();
});

on("click", ".unmatched button", (_event, button) => {
  const [value, box] = button.closest(".field").querySelectorAll("[data-picker] input");
  value.value = button.value;
  box.value = button.value && button.textContent;
  box.focus();
  changed(value);
});
on("input", ".field [data-picker] [type=hidden]", (_event, value) => value.closest(".field").querySelector(".unmatched")?.remove());

const TRIED = ".run form, .plan-trial";

/** A preview of other inputs than those on screen would mislead, and so would one that is on its way. */
function dropPreview(form) {
  const asker = form.matches(".plan-trial") ? form : form.querySelector("[name=preview]");
  if (asker) htmx.trigger(asker, "htmx:abort");
  form.querySelector(".preview")?.replaceChildren();
}

on("input", TRIED, (_event, form) => {
  dropPreview(form);
  form.querySelector(".form-error")?.remove();
});
on("refused", TRIED, (_event, form) => dropPreview(form));
on("htmx:beforeRequest", ".run [name=preview]", (_event, { form }) => clearErrors(form));
on("htmx:beforeRequest", ".plan-trial", (_event, form) => form.querySelector(".preview").replaceChildren());
on("htmx:afterSettle", `:is(${TRIED}) .preview`, (_event, preview) => preview.scrollIntoView({ block: "nearest" }));
