// Keeps the record that is open within what its reader may see and change. What they have typed stays.
import { openDialog } from "../ui/dialogs.js";
import { on, parsed } from "../ui/dom.js";
import { answerTo } from "../ui/fetching.js";
import { toast } from "../ui/toasts.js";
import { grid } from "./rows.js";

const dialog = document.getElementById("dialog");
const openForm = () => (dialog.open ? dialog.querySelector("[data-record]") : null);
export const openRecordId = () => Number(openForm()?.dataset.record) || null;

for (const type of ["input", "change"]) on(type, ".record-field", (_event, field) => (field.dataset.touched = ""));
on("click", ".record-field [data-remove-row]", ({ target }) => (target.closest(".record-field").dataset.touched = ""), true);

export async function reviewOpenRecord() {
  const form = openForm();
  if (!form) return;
  const address = `${grid.dataset.url}/records/${form.dataset.record}`;
  const answer = await answerTo(address);
  // A form that is being sent gets its own answer.
  if (form !== openForm() || dialog.querySelector(".htmx-request")) return;
  if (answer.status === 404) {
    dialog.close();
    dialog.replaceChildren();
    return toast(grid.dataset.gone, "error");
  }
  const page = parsed(answer.text);
  const fresh = page.querySelector("[data-record]");
  if (!answer.ok || !fresh) return;
  if (fresh.hasAttribute("hx-post") !== form.hasAttribute("hx-post")) return openDialog(address);
  if (!updateFields(form, fresh)) return;
  for (const part of ["#dialog-title", "#history"]) dialog.querySelector(part).replaceChildren(...page.querySelector(part).childNodes);
  htmx.process(dialog);
}

function updateFields(form, fresh) {
  let isChanged = false;
  for (const field of form.querySelectorAll(".record-field")) {
    const now = fresh.querySelector(`[data-field="${field.dataset.field}"]`);
    if (now?.dataset.shown === field.dataset.shown) continue;
    isChanged = true;
    if (!now) field.remove();
    else if (!("touched" in field.dataset && now.dataset.shown.startsWith("editable"))) field.replaceWith(now);
  }
  return isChanged;
}
