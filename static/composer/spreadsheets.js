// A spreadsheet that is dropped, pasted or chosen. The import's own script previews it.
import "../tables/import.js";
import { on } from "../ui/dom.js";
import { toast } from "../ui/toasts.js";
import { setText } from "./sending.js";
import { keepAddress } from "./thread.js";

const NO_SPREADSHEET = /^(image|video|audio)\/|\/pdf$/;
const [form, file, preview, asText, box] = ["import", "file", "preview", "paste-as-text", "message"].map((id) => document.getElementById(id));
let pasted = null;

function choose(files) {
  const transfer = new DataTransfer();
  for (const each of files) transfer.items.add(each);
  file.files = transfer.files;
  file.dispatchEvent(new Event("change", { bubbles: true }));
}

function close() {
  htmx.trigger(preview, "htmx:abort");
  form.hidden = true;
  file.value = "";
  box.focus();
}

file.addEventListener("change", (event) => {
  const [first, second] = file.files;
  if (!first) return close();
  if (second) {
    event.stopPropagation();
    toast(form.querySelector("[data-one-file]").dataset.oneFile, "error");
    return choose([first]);
  }
  if (NO_SPREADSHEET.test(first.type)) {
    event.stopPropagation();
    toast(form.dataset.noSpreadsheet, "error");
    return close();
  }
  document.getElementById("import-name").textContent = first.name;
  asText.hidden = first !== pasted?.file;
  form.hidden = false;
  form.scrollIntoView({ block: "start" });
});

/** Cells that were copied from a spreadsheet: rows with the same number of tabs, not counting those inside quotes. */
function areCells(text) {
  const rows = text.replace(/"[^"]*"/g, "x").replace(/[\r\n]+$/, "").split(/\r?\n/);
  const widths = new Set(rows.map((row) => row.split("\t").length));
  return rows.length > 1 && widths.size === 1 && !widths.has(1) && !rows.every((row) => row.startsWith("\t"));
}

// Pasted as a message, the records would reach the model. A spreadsheet program adds a picture of its cells, so text comes first.
document.addEventListener("paste", (event) => {
  if (event.target !== box && event.target.matches("input, textarea")) return;
  const text = event.clipboardData.getData("text/plain");
  const { files } = event.clipboardData;
  if (areCells(text)) {
    pasted = { text, file: new File([text], `${form.dataset.pasted}.tsv`) };
    choose([pasted.file]);
  } else if (files.length && !(text && files[0].type.startsWith("image/"))) choose(files);
  else return;
  event.preventDefault();
});

asText.addEventListener("click", () => {
  close();
  setText(box.value + pasted.text);
});
on("click", "[data-attach]", () => file.click());
on("click", "#cancel-import", close);
preview.addEventListener("htmx:afterSwap", () => form.scrollIntoView({ block: "start" }));

form.addEventListener("htmx:afterRequest", ({ target, detail: { xhr } }) => {
  if (target !== form || xhr.status !== 204) return;
  close();
  keepAddress();
  htmx.trigger(document.body, "sidebar-changed");
});
