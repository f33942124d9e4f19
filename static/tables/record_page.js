// A record's page: its parts load by themselves, and again whenever the record may have changed.
import { on } from "../ui/dom.js";
import { answerTo, UNASKED } from "../ui/fetching.js";
import { follow } from "../ui/following.js";

const page = document.getElementById("record-page");
const dialog = document.getElementById("dialog");
const PAUSE_MS = 1000;
const PARTS = [".topbar h1", "#record-head", "#record-facts"];
const latest = new WeakMap();

/** Resolves to the answer, or to nothing if a later question has overtaken it. */
async function ask(element, address, headers) {
  const asking = answerTo(address, { headers });
  latest.set(element, asking);
  const answer = await asking;
  return latest.get(element) === asking ? answer : null;
}

function problemOf({ status, headers, text }) {
  const { offline, failed } = document.body.dataset;
  const message = headers.has("X-Refusal") ? JSON.parse(text).message : status ? failed : offline;
  return Object.assign(document.createElement("p"), { className: "notice danger", textContent: message });
}

const shownIn = new WeakMap();
const addressOf = (control) => control.getAttribute("href") ?? control.getAttribute("hx-get");

/** What is as before stays, with its focus and selection. */
function show(part, html) {
  if (shownIn.get(part) === html) return;
  shownIn.set(part, html);
  const focused = part.contains(document.activeElement) && addressOf(document.activeElement);
  part.innerHTML = html;
  if (focused) [...part.querySelectorAll("a, button")].find((each) => addressOf(each) === focused)?.focus();
  htmx.process(part);
}

async function load(part, headers) {
  const answer = await ask(part, part.dataset.loads, headers);
  if (answer) show(part, answer.status === 200 ? answer.text : problemOf(answer).outerHTML);
}

const loadParts = (headers) => Promise.all([...page.querySelectorAll("[data-loads]")].map((part) => load(part, headers)));
const linksOf = (root) => [...root.querySelectorAll("[data-link]")].map(({ dataset }) => dataset.link).join();

/** Nothing of the record is kept, but the page goes on listening, since an undo may bring it back. */
function forget() {
  page.replaceChildren();
  document.title = page.dataset.tableName;
  const heading = document.querySelector(".topbar h1");
  heading.textContent = page.dataset.tableName;
  shownIn.delete(heading);
  // A command's dialog stays, since it may be telling that it deleted the record.
  if (dialog.querySelector("[data-record]")) {
    dialog.close();
    dialog.replaceChildren();
  }
  showGone(true);
}

function showGone(isGone) {
  page.hidden = isGone;
  document.getElementById("record-gone").hidden = !isGone;
  for (const button of document.querySelectorAll("[data-needs-record]")) button.hidden = isGone;
}

async function refresh(headers) {
  const answer = await ask(page, location.pathname, headers);
  if (answer?.status === 404) return forget();
  if (answer?.status === 403) return location.reload();
  // Under a dialog it waits, which keeps the button that opened it.
  if (answer?.status !== 200 || dialog.open) return;
  const fresh = new DOMParser().parseFromString(answer.text, "text/html");
  document.title = fresh.title;
  if (page.hidden) {
    page.innerHTML = fresh.getElementById("record-page").innerHTML;
    htmx.process(page);
  }
  showGone(false);
  const changed = [...PARTS, ...(linksOf(fresh) === linksOf(page) ? [] : ["#record-relations"])];
  for (const part of changed) show(document.querySelector(part), fresh.querySelector(part).innerHTML);
  await loadParts(headers);
}

let isBehind = false;
let isCatchingUp = false;

/** At most once in each pause, however busy the table is. */
async function catchUp() {
  isBehind = true;
  if (isCatchingUp) return;
  isCatchingUp = true;
  while (isBehind && !document.hidden) {
    isBehind = false;
    await refresh(UNASKED).catch(reportError);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  isCatchingUp = false;
}

/** The server tells only of changes to what the page shows, so it must know what that is. */
function watch() {
  const { id, firstRows, mostRows } = page.dataset;
  const rows = page.querySelector("[data-loads$='?all']") ? mostRows : firstRows;
  send({ pages: {}, record: Number(id), related_rows: Number(rows) });
}

// Paper outlasts the screen, so it gets what is stored now.
on("click", "#print", async (event) => {
  if (event.detail > 1) return;
  await refresh();
  if (!page.hidden) print();
});
on("click", "[data-list-more]", (_event, button) => {
  const part = button.closest("[data-loads]");
  part.dataset.loads += "?all";
  load(part);
  watch();
});
dialog.addEventListener("close", () => refresh());
document.addEventListener("visibilitychange", () => document.hidden || catchUp());
// What has not changed must stay, with its focus.
for (const part of PARTS.map((each) => document.querySelector(each))) shownIn.set(part, part.innerHTML);
loadParts();
const send = follow(page, page.dataset.table, { opened: watch, changed: catchUp });
