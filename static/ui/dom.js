/** Listen for an event on any element that matches `selector`, now or later. */
export function on(type, selector, handle, options) {
  const listener = (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(event, element);
  };
  document.addEventListener(type, listener, options);
}

/** A copy of the element inside a <template>. */
export function fromTemplate(id) {
  return document.getElementById(id).content.firstElementChild.cloneNode(true);
}

export const parsed = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;

/** Makes these the children of `parent`, after the first `kept`. Those that it has already keep their focus and their state. */
export function setChildren(parent, wanted, kept = 0) {
  const [staying, added] = [new Set(wanted), wanted.filter((child) => child.parentElement !== parent)];
  for (const child of [...parent.children].slice(kept)) if (!staying.has(child)) child.remove();
  for (const [position, child] of wanted.entries()) {
    const there = parent.children[kept + position];
    if (there !== child) parent.insertBefore(child, there ?? null);
  }
  for (const child of added) {
    htmx.process(child);
    htmx.trigger(child, "htmx:load");
  }
  return added;
}

/** Calls `search` when the typing in a box pauses, but not while an input method is at work. */
export function onSearch(box, search) {
  const pauseMs = 200;
  let timer;
  for (const type of ["input", "compositionend"]) {
    box.addEventListener(type, (event) => {
      clearTimeout(timer);
      if (!event.isComposing) timer = setTimeout(search, pauseMs);
    });
  }
}

/** Whether a key belongs to an input method. Safari ends the composition first, and marks the key with 229. */
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}

/** The item that an arrow key moves to, wrapping at both ends. */
export function neighbour(items, current, key) {
  const position = items.indexOf(current);
  const forwards = key === "ArrowDown" || key === "ArrowRight";
  return forwards ? items[(position + 1) % items.length] : items.at(Math.max(position, 0) - 1);
}

/** Move a list's highlight while the focus stays in the box that controls it. */
export function highlight(box, list, option) {
  for (const each of list.querySelectorAll("[role=option]")) each.setAttribute("aria-selected", each === option);
  if (!option) return box.removeAttribute("aria-activedescendant");
  box.setAttribute("aria-activedescendant", option.id);
  option.scrollIntoView({ block: "nearest" });
}

/** Arrow keys and Enter for such a list. */
export function steerList(event, box, list) {
  if (isComposing(event)) return;
  const current = list.querySelector("[aria-selected=true]");
  if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    event.preventDefault();
    highlight(box, list, neighbour([...list.querySelectorAll("[role=option]")], current, event.key));
  } else if (event.key === "Enter") {
    event.preventDefault();
    current?.click();
  }
}

/** Put a popover under its anchor, or above it when there is no room, and keep it on screen. */
export function placeNear(popover, anchor) {
  const gap = 4;
  const box = anchor.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = popover;
  const left = box.left + width + gap < innerWidth ? box.left : Math.min(box.right, innerWidth - gap) - width;
  const top = box.bottom + height + gap < innerHeight ? box.bottom + gap : box.top - height - gap;
  popover.style.left = `${Math.max(gap, left)}px`;
  popover.style.top = `${Math.max(gap, top)}px`;
}
