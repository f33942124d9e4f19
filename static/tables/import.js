// Previews the file whenever it, or a choice about it, changes; and shows how far the request has come.
const form = document.getElementById("import");
const file = document.getElementById("file");
const preview = document.getElementById("preview");
const progress = document.getElementById("progress");
const [words, bar] = progress.children;

form.addEventListener("change", ({ target }) => {
  if (target.hasAttribute("data-name")) return;
  const part = target.closest("[data-part]") ?? preview;
  if (target === file) startOnFile();
  if (target.name === "sheet") forgetSheetChoices();
  if (target.name === "table") removeAll(preview, "[data-key]");
  if (target.hasAttribute("data-changes-columns")) removeAll(part, "[data-file-columns], [data-names-column]");
  removeAll(form, ".form-error");
  if (file.files.length) preview.dispatchEvent(new Event("preview"));
});

// A corrected file keeps the choices that were made for it, except those that go by a row's or a column's place.
let fileName;
function startOnFile() {
  const isCorrected = fileName === file.files[0]?.name && preview.querySelector("#recalled");
  fileName = file.files[0]?.name;
  if (!isCorrected) return preview.replaceChildren();
  for (const field of preview.querySelectorAll("[name$=_row]")) field.value = "";
  for (const header of preview.querySelectorAll("[name=header]")) header.parentElement.querySelector("[name=reference]").value = header.value;
}

function removeAll(scope, selector) {
  for (const element of scope.querySelectorAll(selector)) element.remove();
}

// Each preview replaces the last, which must not close what the person opened, or undo a name that they typed meanwhile.
let opened = [];
let renamed = [];
preview.addEventListener("htmx:beforeSwap", () => {
  opened = [...preview.querySelectorAll("details[open]")];
  renamed = [...preview.querySelectorAll("[data-name]")].filter((box) => box.value !== box.defaultValue);
});
preview.addEventListener("htmx:afterSwap", () => {
  for (const { id } of opened) document.getElementById(id)?.setAttribute("open", "");
  for (const { id, value } of renamed) Object.assign(document.getElementById(id) ?? {}, { value });
});

// Row numbers and answers were given for another sheet.
function forgetSheetChoices() {
  for (const field of preview.querySelectorAll("input, select")) {
    if (!["table", "name", "suggested_name", "key", "update_only", "sheet", "sheets"].includes(field.name)) field.value = "";
  }
}

preview.addEventListener("click", ({ target, detail }) => {
  const answer = target.closest("[data-answers]");
  // The second half of a double click could land on the next question.
  if (!answer || detail > 1) return;
  const fields = preview.querySelectorAll(answer.dataset.answers);
  for (const field of fields) field.value = answer.value;
  fields[0].dispatchEvent(new Event("change", { bubbles: true }));
});

// A file that misses the zone would replace this page.
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (event.target.matches("[type=file]") || !event.dataTransfer.files.length) return;
  event.preventDefault();
  file.files = event.dataTransfer.files;
  file.dispatchEvent(new Event("change", { bubbles: true }));
});

form.addEventListener("htmx:beforeSend", ({ target, detail: { xhr } }) => {
  progress.hidden = false;
  words.textContent = progress.dataset.sending;
  bar.value = 0;
  xhr.upload.addEventListener("progress", ({ loaded, total }) => (bar.value = total ? loaded / total : 0));
  xhr.upload.addEventListener("load", () => {
    words.textContent = target === form ? progress.dataset.saving : progress.dataset.checking;
    bar.removeAttribute("value");
  });
  // Until the new preview comes, the counts beside the button are of the earlier choices.
  const waiting = target === preview ? preview.querySelectorAll(".import-footer button:enabled") : [];
  for (const button of waiting) button.disabled = true;
  xhr.addEventListener("loadend", () => {
    progress.hidden = true;
    for (const button of waiting) button.disabled = false;
  });
});
