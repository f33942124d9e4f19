// Small behaviours that the tables' forms share.
import { fromTemplate, isComposing, on } from "../ui/dom.js";

// The chosen option of a <select data-reveals> lists, in data-parts, the [data-part] elements to show.
function reveal(form) {
  const chosen = [...form.querySelectorAll("[data-reveals]")].map((select) => select.selectedOptions[0]?.dataset.parts ?? "");
  const parts = chosen.join(" ").split(" ");
  for (const part of form.querySelectorAll("[data-part]")) part.hidden = !parts.includes(part.dataset.part);
}

function revealAll() {
  for (const select of document.querySelectorAll("[data-reveals]")) reveal(select.form);
}

on("change", "[data-reveals]", (_event, select) => reveal(select.form));
document.addEventListener("htmx:afterSwap", revealAll);
revealAll();

on("click", "[data-add-row]", (_event, button) => {
  const row = fromTemplate(button.dataset.addRow);
  document.getElementById(button.dataset.into).append(row);
  row.querySelector("input:not([type=hidden])").focus();
});

on("click", "[data-remove-row]", (_event, button) => button.closest("[data-row]").remove());

// Enter in a list of options starts the next one, and does not send the form.
on("keydown", "[data-row] input[name=option]", (event, input) => {
  if (event.key !== "Enter" || isComposing(event) || !input.value) return;
  event.preventDefault();
  input.closest("fieldset").querySelector("[data-add-row]").click();
});

on("click", "[data-insert]", (_event, item) => {
  const box = document.getElementById(item.dataset.into);
  box.setRangeText(item.dataset.insert, box.selectionStart, box.selectionEnd, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
  box.focus();
});

on("change", "[data-people] [data-picker] [type=hidden]", (_event, picked) => {
  const people = picked.closest("[data-people]");
  const box = people.querySelector("[role=combobox]");
  const chip = people.querySelector("template").content.firstElementChild.cloneNode(true);
  chip.querySelector("input").value = picked.value;
  chip.querySelector(".truncate").textContent = box.value;
  if (!people.querySelector(`[data-row] [value="${picked.value}"]`)) people.firstElementChild.append(chip);
  picked.value = box.value = "";
});

on("change", ".dropzone > [type=file]", (_event, input) => {
  const label = input.parentElement.querySelector("[data-file-names]");
  label.dataset.prompt ??= label.textContent;
  label.textContent = [...input.files].map((file) => file.name).join(", ") || label.dataset.prompt;
  input.parentElement.classList.toggle("filled", input.files.length > 0);
});

for (const type of ["dragenter", "dragleave", "drop"]) {
  on(type, ".dropzone", (_event, zone) => zone.classList.toggle("over", type === "dragenter"));
}
