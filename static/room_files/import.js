// Previews the file whenever it, or the choice about its records, changes.
const form = document.getElementById("import");
const file = document.getElementById("file");
const preview = document.getElementById("preview");
const progress = document.getElementById("progress");
const recordsChoice = document.getElementById("records-choice");

form.addEventListener("change", ({ target }) => {
  if (preview.contains(target)) return;
  preview.replaceChildren();
  form.querySelector("[data-errors]").replaceChildren();
  recordsChoice.hidden = !file.files[0]?.name.toLowerCase().endsWith(".zip");
  if (file.files.length) preview.dispatchEvent(new Event("preview"));
});

form.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
  progress.hidden = false;
  xhr.addEventListener("loadend", () => (progress.hidden = true));
});
