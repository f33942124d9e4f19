// Previews the file whenever it or a choice about it changes, so that Import is only ever beside a preview of what it does.
const byId = (id) => document.getElementById(id);
const [form, file, preview, progress] = ["import", "file", "preview", "progress"].map(byId);

const clearErrors = () => form.querySelector("[data-errors]").replaceChildren();

form.addEventListener("change", ({ target }) => {
  if (target.name === "force" || target.matches("[type=text], [role=combobox]")) return;
  clearErrors();
  byId("apply")?.remove();
  if (target === file) {
    for (const id of ["people", "secrets", "preview"]) byId(id).replaceChildren();
    byId("records-choice").hidden = !file.files[0]?.name.toLowerCase().endsWith(".zip");
  }
  if (file.files.length) form.dispatchEvent(new Event("preview"));
});

form.addEventListener("input", ({ target }) => {
  if (!target.closest(".questions")) return;
  htmx.trigger(form, "htmx:abort");
  byId("apply")?.remove();
});

preview.addEventListener("htmx:afterSettle", () => preview.querySelector(".card, [role=alert]")?.scrollIntoView({ block: "nearest" }));

form.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
  progress.hidden = false;
  preview.ariaBusy = "true";
  xhr.addEventListener("loadend", () => {
    progress.hidden = true;
    preview.ariaBusy = "false";
  });
});
