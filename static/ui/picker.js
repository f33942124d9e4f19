// A searchable choice. `data-picker` is a URL that answers ?q= with {items: [{value, label}]}.
import { highlight, isComposing, on, placeNear, steerList } from "./dom.js";
import { request } from "./requests.js";

const TYPING_PAUSE_MS = 120;
const BOX = "[data-picker] [role=combobox]";
let timer;
let lookup;

function parts(element) {
  const picker = element.closest("[data-picker]");
  const [value, box] = picker.querySelectorAll("input");
  return { picker, value, box, list: picker.querySelector("[role=listbox]") };
}

function option({ value, label }, position) {
  const element = document.createElement("div");
  element.dataset.value = value;
  return Object.assign(element, { className: "menu-item", role: "option", id: `picker-option-${position}`, textContent: label });
}

async function open(element, text) {
  const { picker, box, list } = parts(element);
  const url = new URL(picker.dataset.picker, location);
  if ("sendsForm" in picker.dataset) {
    for (const [name, value] of new FormData(box.form)) if (typeof value === "string") url.searchParams.append(name, value);
  }
  url.searchParams.set("q", text);
  lookup?.abort();
  lookup = new AbortController();
  const found = await (await request(url, { signal: lookup.signal }))?.json().catch(() => null);
  if (!found || document.activeElement !== box) return;
  const nothing = Object.assign(document.createElement("div"), { className: "menu-label", textContent: list.dataset.empty });
  list.replaceChildren(...(found.items.length ? found.items.map(option) : [nothing]));
  list.style.width = `${box.offsetWidth}px`;
  list.showPopover();
  box.setAttribute("aria-expanded", "true");
  placeNear(list, box);
  // Enter must not swap a value that is already chosen for whichever happens to be first.
  const chosen = parts(element).value.value;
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
  highlight(box, list, null);
  clearTimeout(timer);
  timer = setTimeout(() => open(box, box.value), TYPING_PAUSE_MS);
});

/** A quick typist or a barcode scanner presses Enter before the list is there. Only a sure match is taken. */
async function pickTyped(box) {
  clearTimeout(timer);
  await open(box, box.value);
  const options = [...parts(box).list.querySelectorAll("[role=option]")];
  const exact = options.filter(({ textContent }) => textContent === box.value);
  [exact, options].find((found) => found.length === 1)?.[0].click();
}

on("keydown", BOX, (event, box) => {
  const { list, value } = parts(box);
  if (isComposing(event)) return;
  if (event.key === "Enter" && box.value && !value.value && !list.querySelector("[aria-selected=true]")) {
    event.preventDefault();
    pickTyped(box);
  } else if (!list.matches(":popover-open")) {
    if (event.key === "ArrowDown") open(box, "");
  } else if (event.key === "Escape") {
    event.preventDefault();
    close(parts(box));
  } else {
    steerList(event, box, list);
  }
});

// Text that names no choice is cleared, so the box never shows something that would not be sent.
on("focusout", BOX, (_event, box) => {
  if (!parts(box).value.value) box.value = "";
  close(parts(box));
});

on("mousedown", "[data-picker] [role=listbox]", (event) => event.preventDefault());

on("click", "[data-picker] [role=option]", (_event, chosen) => {
  const picked = parts(chosen);
  picked.value.value = chosen.dataset.value;
  picked.box.value = chosen.textContent;
  close(picked);
  for (const type of ["input", "change"]) picked.value.dispatchEvent(new Event(type, { bubbles: true }));
});
