// Resizing and moving columns by their headings, with a pointer or the keyboard.
import { on } from "../../ui/dom.js";
import { grid, scroller } from "../rows.js";
import { fit, moveBy, movePast, resize } from "./actions.js";
import { freeze, setWidth, shownHeaders } from "./columns.js";

const STEP_PX = 16;
const LEAST_DRAG_PX = 6;
const EDGE_PX = 48;

on("pointerdown", "#grid .resizer", (event, handle) => {
  const header = handle.parentElement;
  const before = header.offsetWidth;
  event.preventDefault();
  handle.setPointerCapture(event.pointerId);
  handle.onpointermove = ({ clientX }) => {
    setWidth(header, before + clientX - event.clientX);
    freeze();
  };
  handle.onlostpointercapture = () => {
    handle.onpointermove = null;
    if (header.offsetWidth !== before) resize(header, header.offsetWidth);
  };
});

on("dblclick", "#grid .resizer", (_event, handle) => fit(handle.parentElement));

function headerAt(x) {
  const all = shownHeaders();
  return all.find((header) => x < header.getBoundingClientRect().right) ?? all.at(-1);
}

function scrollNearEdge(x) {
  const box = scroller.getBoundingClientRect();
  if (x > box.right - EDGE_PX) scroller.scrollLeft += STEP_PX;
  else if (x < box.left + parseInt(scroller.style.scrollPaddingLeft) + EDGE_PX) scroller.scrollLeft -= STEP_PX;
}

// A finger scrolls the grid, so it moves columns through their menu.
on("pointerdown", "#grid [data-column] > button", (event, button) => {
  if (event.pointerType === "touch" || event.button) return;
  const header = button.parentElement;
  const dragging = new AbortController();
  let x = event.clientX;
  let target = null;
  let isCancelled = false;

  function follow() {
    if (dragging.signal.aborted || isCancelled) return;
    scrollNearEdge(x);
    delete target?.dataset.drop;
    target = headerAt(x);
    target.dataset.drop = target === header ? "" : target.cellIndex < header.cellIndex ? "before" : "after";
    requestAnimationFrame(follow);
  }

  function unmark() {
    header.classList.remove("dragged");
    delete target?.dataset.drop;
  }

  const listen = (type, handle) => addEventListener(type, handle, { signal: dragging.signal, capture: true });
  button.setPointerCapture(event.pointerId);
  listen("pointermove", ({ clientX }) => {
    x = clientX;
    if (target || Math.abs(x - event.clientX) < LEAST_DRAG_PX) return;
    header.classList.add("dragged");
    follow();
  });
  listen("keydown", ({ key }) => (isCancelled ||= key === "Escape") && unmark());
  listen("click", (click) => target && click.stopPropagation());
  listen("lostpointercapture", () => {
    if (target && !isCancelled) movePast(header.dataset.column, headerAt(x).dataset.column);
    isCancelled = true;
    unmark();
    // After the click that ends the drag, which must not open the menu.
    setTimeout(() => dragging.abort());
  });
});

grid.tHead.addEventListener("keydown", (event) => {
  const header = event.target.closest("[data-column]");
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!header || !step || event.ctrlKey || event.metaKey || event.altKey === event.shiftKey) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.altKey) moveBy(header.dataset.column, step);
  else resize(header, header.offsetWidth + step * STEP_PX);
});
