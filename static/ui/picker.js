// A searchable choice. `data-picker` is a URL that answers ?q= with {items: [{value, label, detail}], note}.
import { highlight, isComposing, on, placeNear, steerList } from "./dom.js";
import { jsonIn } from "./fetching.js";
import { request } from "./requests.js";

const TYPING_PAUSE_MS = 120;
const BOX = "[data-picker] [role=combobox]";
let timer;
let lookup;
/** By form: the lookups of text that was typed and left, which its sending waits for. */
const settling = new WeakMap();

function parts(element) {
  const picker = element.closest("[data-picker]");
  const [value, box] = picker.querySelectorAll("input");
  return { picker, value, box, list: picker.querySelector("[role=listbox]") };
}

const part = (className, textContent = "") => Object.assign(document.createElement("div"), { className, textContent });

function option({ value, label, detail }, position) {
  const element = Object.assign(part("menu-item"), { role: "option", id: `picker-option-${position}` });
  Object.assign(element.dataset, { value, label });
  element.appendChild(part("described")).append(label, ...(detail ? [part("hint", detail)] : []));
  return element;
}

async function choicesFor(element, text, options) {
  const { picker, box } = parts(element);
  const url = new URL(picker.dataset.picker, location);
  if ("sendsForm" in picker.dataset) {
    for (const [name, value] of new FormData(box.form)) if (typeof value === "string") url.searchParams.append(name, value);
  }
  url.searchParams.set("q", text);
  const answer = await request(url, options);
  return jsonIn(answer);
}

/** The one choice that the text names in full, else the only one that it matches. */
function sureAmong(items, text) {
  const wanted = text.trim();
  const exact = items.filter(({ label }) => label === wanted);
  const alike = items.filter(({ label }) => label.toLowerCase() === wanted.toLowerCase());
  return [exact, alike, items].find((found) => found.length === 1)?.[0];
}

/** Resolves to the choice that a picker's text surely names, if there is one. */
export async function sureChoice(box) {
  const text = box.value;
  return sureAmong((await choicesFor(box, text.trim()))?.items ?? [], text);
}

async function open(element, text) {
  const { box, list } = parts(element);
  lookup?.abort();
  lookup = new AbortController();
  const shown = box.value;
  const found = await choicesFor(element, text, { signal: lookup.signal });
  if (!found || document.activeElement !== box || box.value !== shown) return;
  list.replaceChildren(...(found.items.length ? found.items.map(option) : [part("menu-label", list.dataset.empty)]));
  if (found.note) list.append(part("menu-label note", found.note));
  list.style.width = `${box.offsetWidth}px`;
  list.showPopover();
  box.setAttribute("aria-expanded", "true");
  placeNear(list, box);
  // Enter must not swap a value that is already chosen for whichever happens to be first.
  const chosen = parts(element).value.value || (text && sureAmong(found.items, text)?.value);
  highlight(box, list, list.querySelector(chosen ? `[data-value="${CSS.escape(chosen)}"]` : "[role=option]"));
}

function close({ box, list }) {
  clearTimeout(timer);
  lookup?.abort();
  list.hidePopover();
  list.replaceChildren();
  box.setAttribute("aria-expanded", "false");
  box.removeAttribute("aria-activedescendant");
}

on("click", BOX, (_event, box) => {
  box.select();
  open(box, "");
});

on("input", BOX, (_event, box) => {
  const { value, list } = parts(box);
  value.value = "";
  box.setCustomValidity("");
  highlight(box, list, null);
  clearTimeout(timer);
  timer = setTimeout(() => open(box, box.value), TYPING_PAUSE_MS);
});

function pick(box, { value, label }) {
  const picked = parts(box);
  picked.value.value = value;
  box.value = label;
  box.setCustomValidity("");
  if (document.activeElement === box) close(picked);
  for (const type of ["input", "change"]) picked.value.dispatchEvent(new Event(type, { bubbles: true }));
}

const isUnpicked = (box) => Boolean(box.value.trim()) && !parts(box).value.value;

/** A quick typist or a barcode scanner goes on before the list is there. Text that names no choice stays, and stops the form. */
function pickTyped(box) {
  const text = box.value;
  const done = sureChoice(box).then((choice) => {
    if (box.value !== text || !isUnpicked(box)) return;
    if (choice) return pick(box, choice);
    box.setCustomValidity(parts(box).list.dataset.unpicked);
    if (document.activeElement === box) open(box, text);
  });
  if (!box.form) return;
  const { form } = box;
  const all = Promise.all([settling.get(form), done]).then(() => settling.get(form) === all && settling.delete(form));
  settling.set(form, all);
}

on("keydown", BOX, (event, box) => {
  const { list } = parts(box);
  const highlighted = list.querySelector("[aria-selected=true]");
  if (isComposing(event)) return;
  if (event.key === "Enter" && isUnpicked(box) && !highlighted) {
    event.preventDefault();
    clearTimeout(timer);
    pickTyped(box);
  } else if (event.key === "Tab") {
    if (isUnpicked(box)) highlighted?.click();
  } else if (!list.matches(":popover-open")) {
    if (event.key === "ArrowDown") open(box, "");
  } else if (event.key === "Escape") {
    event.preventDefault();
    close(parts(box));
  } else {
    steerList(event, box, list);
  }
});

on("focusout", BOX, (_event, box) => {
  close(parts(box));
  if (isUnpicked(box) && !box.form?.noValidate) pickTyped(box);
});

async function sendOnceSettled(event, form) {
  if (!settling.has(form)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  await settling.get(form);
  form.requestSubmit(event.submitter);
}

on("submit", "form", sendOnceSettled, true);
on("mousedown", "[data-picker] [role=listbox]", (event) => event.preventDefault());
on("click", "[data-picker] [role=option]", (_event, chosen) => pick(parts(chosen).box, chosen.dataset));
