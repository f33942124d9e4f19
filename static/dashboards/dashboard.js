// Fetches each tile, and again when a filter is set. The server sends those that a change makes look different.
import { on } from "../ui/dom.js";
import { follow } from "../ui/following.js";

const TYPING_PAUSE_MS = 250;
const RETRY_MS = 5000;
const dashboard = document.getElementById("dashboard");
const filters = document.getElementById("filters");
const board = document.getElementById("tiles");
const notLive = document.getElementById("not-live");

const tiles = () => [...board.querySelectorAll("[data-tile]")];
const chosen = () => [...new FormData(filters)].filter(([, value]) => value);
const isInUse = (part) => part.querySelector(":popover-open");

let timer;
let applied = String(new URLSearchParams(chosen()));
/** What the server last said the layout and each tile should be. An entry goes once it has been acted on. */
let due = { tiles: {} };
/** The last drawing that it sent of each tile, for the filters that are set. */
let drawn = {};

function refresh(tile, { dimmed }) {
  if (dimmed) tile.ariaBusy = "true";
  htmx.trigger(tile, "refresh");
}

function show(tile, html) {
  notePlace(tile);
  htmx.swap(tile, html, { swapStyle: "innerHTML", settleDelay: 0 });
}

function catchUp() {
  const { layout, frame } = board.firstElementChild.dataset;
  if (frame !== dashboard.dataset.frame && !document.querySelector("dialog[open]")) return location.reload();
  if (due.layout && !board.matches(".htmx-request") && !isInUse(board)) {
    if (due.layout !== layout) htmx.trigger(board, "redraw");
    delete due.layout;
  }
  for (const tile of tiles().filter((each) => !each.matches(".htmx-request") && !isInUse(each))) {
    const digest = due.tiles[tile.dataset.tile];
    delete due.tiles[tile.dataset.tile];
    const isNew = !("asked" in tile.dataset);
    tile.dataset.asked = "";
    if (!isNew && !(digest && (tile.ariaBusy || digest !== tile.firstElementChild.dataset.digest))) continue;
    const fresh = drawn[tile.dataset.tile];
    if (!isNew && fresh?.digest === digest) show(tile, fresh.html);
    else refresh(tile, { dimmed: isNew });
  }
}

/** While nobody looks, the server runs no queries for this page. */
function watch() {
  send({ filters: document.hidden ? null : Object.fromEntries(chosen()) });
}

function applyFilters() {
  const query = String(new URLSearchParams(chosen()));
  document.getElementById("clear-filters").hidden = !query;
  if (query === applied) return;
  applied = query;
  history.replaceState(null, "", `${dashboard.dataset.url}${query && `?${query}`}${location.hash}`);
  [due.tiles, drawn] = [{}, {}];
  for (const tile of tiles()) refresh(tile, { dimmed: true });
  watch();
}

for (const type of ["input", "focusout"]) {
  filters.addEventListener(type, ({ target }) => {
    clearTimeout(timer);
    // A picker has no value while someone searches in it.
    const isSearching = type === "input" && target.role === "combobox" && target.value;
    if (!isSearching) timer = setTimeout(applyFilters, TYPING_PAUSE_MS);
  });
}
filters.addEventListener("submit", (event) => event.preventDefault());

function arrange(isOn) {
  dashboard.classList.toggle("is-arranging", isOn);
  document.getElementById("arrange")?.setAttribute("aria-pressed", isOn);
  history.replaceState(null, "", `${location.pathname}${location.search}${isOn ? "#arrange" : ""}`);
}

on("click", "#arrange", (_event, button) => arrange(button.ariaPressed !== "true"));
on("click", "#print", () => setTimeout(print));

// New figures leave the reader where they were in the tile.
const places = new WeakMap();
const stops = (tile) => [...tile.querySelectorAll("a, button, summary, [tabindex]")];
function notePlace(tile) {
  const { scrollLeft, scrollTop } = tile.querySelector(".figures") ?? {};
  const focused = stops(tile).indexOf(document.activeElement);
  places.set(tile, { isOpen: tile.querySelector("details")?.open, scrollLeft, scrollTop, focused });
}

on("htmx:beforeSwap", "[data-tile]", (_event, tile) => notePlace(tile));
on("htmx:afterSwap", "[data-tile]", (_event, tile) => {
  const { isOpen, scrollLeft, scrollTop, focused } = places.get(tile);
  tile.ariaBusy = null;
  delete tile.dataset.failed;
  tile.querySelector("details")?.toggleAttribute("open", Boolean(isOpen));
  tile.querySelector(".figures")?.scrollTo(scrollLeft, scrollTop);
  stops(tile)[focused]?.focus({ preventScroll: true });
});

function tryAgain(tile) {
  tile.ariaBusy = "true";
  tile.dataset.failed = "";
  setTimeout(() => "failed" in tile.dataset && refresh(tile, { dimmed: true }), RETRY_MS);
}

on("htmx:sendError", "[data-tile]", (_event, tile) => tryAgain(tile));
on("htmx:afterRequest", "[data-tile]", ({ detail: { xhr } }, tile) => (xhr.status === 429 || xhr.status >= 500) && tryAgain(tile));

// The person's own changes show even while the socket is away.
document.addEventListener("dashboard-changed", () => htmx.trigger(board, "redraw"));
on("htmx:afterRequest", "#tiles", (event) => event.detail.xhr.status === 200 && setTimeout(catchUp));
for (const type of ["toggle", "close"]) document.addEventListener(type, () => setTimeout(catchUp), true);
document.addEventListener("visibilitychange", watch);

const send = follow(dashboard, dashboard.dataset.url, {
  opened() {
    notLive.hidden = true;
    watch();
  },
  changed(message) {
    due = message;
    const sent = String(new URLSearchParams(message.filters)) === applied ? message.drawn : {};
    for (const [id, html] of Object.entries(sent)) drawn[id] = { html, digest: message.tiles[id] };
    catchUp();
  },
  closed: () => (notLive.hidden = false),
});

arrange(location.hash === "#arrange");
applyFilters();
htmx.onLoad(() => setTimeout(catchUp));
