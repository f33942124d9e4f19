// The "Jump to" box. It opens at once, so that no key meant for it lands in the page behind.
import { fromTemplate, highlight, isComposing, on, steerList } from "./dom.js";
import { request } from "./requests.js";

const TYPING_PAUSE_MS = 100;
const CHOICE = "[role=option]:not([aria-disabled])";
let dialog;
let box;
let list;
let timer;
/** The text that the list is for. */
let listed;
/** Enter was pressed before there was anything to open for the text. */
let opensFirst = false;
let recordSearch;

const listFor = async (address, text) => (await request(`${address}?${new URLSearchParams({ q: text })}`))?.text ?? "";

function offer() {
  const choice = list.querySelector(`${CHOICE}[aria-selected=true]`) ?? list.querySelector(CHOICE);
  highlight(box, list, choice);
  if (!opensFirst || !choice) return;
  opensFirst = false;
  choice.click();
}

async function search() {
  const text = box.value;
  const isWanted = () => dialog.open && box.value === text;
  const names = await listFor(dialog.dataset.names, text);
  if (!isWanted()) return;
  list.innerHTML = names;
  listed = text;
  offer();
  const searching = list.querySelector("#jump-searching");
  // Records take longer than names, so they follow, and only one search for them runs at a time.
  recordSearch = Promise.allSettled([recordSearch]).then(async () => {
    if (!searching?.isConnected || !isWanted()) return;
    const records = await listFor(searching.dataset.address, text);
    if (!searching.isConnected || !isWanted()) return;
    searching.outerHTML = records;
    offer();
    opensFirst = false;
  });
}

function open() {
  if (dialog?.open) return box.select();
  dialog?.remove();
  dialog = document.body.appendChild(fromTemplate("jump-template"));
  [box, list] = ["#jump-box", "#jump-results"].map((part) => dialog.querySelector(part));
  opensFirst = false;
  dialog.showModal();
  search();
}

on("click", "#jump", open);

document.addEventListener("keydown", (event) => {
  if (event.key?.toLowerCase() !== "k" || event.shiftKey || !(event.ctrlKey || event.metaKey) || !document.getElementById("jump")) return;
  event.preventDefault();
  open();
});

on("input", "#jump-box", () => {
  opensFirst = false;
  clearTimeout(timer);
  timer = setTimeout(search, TYPING_PAUSE_MS);
});

on("keydown", "#jump-box", (event) => {
  const isReady = listed === box.value && list.querySelector(CHOICE);
  if (isReady) steerList(event, box, list);
  else if (event.key === "Enter" && !isComposing(event)) opensFirst = true;
});
