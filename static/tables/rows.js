// Keeps the rows near those in sight loaded and up to date. Each <tbody> is one page, and far ones are dropped.
import { on } from "../ui/dom.js";
import { jsonIn } from "../ui/fetching.js";
import { request } from "../ui/requests.js";
import { arrange, freeze, shownIds, showTotals } from "./layout/columns.js";

export const grid = document.getElementById("grid");
export const scroller = document.getElementById("scroller");
/** Whether rules limit what this person sees, or have come to since the page was loaded. */
export let isRuled = "ruled" in grid.dataset;
export const LOOK_AHEAD_PX = 600;
const KEPT = { cells: 6000, pages: 6, selectedCells: 100_000 };
const SELECTED = "[aria-selected=true]";

let queue = Promise.resolve();
let refreshWaits = false;
/** What the socket sent for the refresh that waits. */
let sent = null;
let hasAskedItself = false;
let fillWaits = false;
let layoutChanged = false;
let isReloading = false;

const pages = () => [...grid.tBodies];
const cellCount = (bodies) => bodies.reduce((sum, body) => sum + body.rows.length, 0) * grid.tHead.rows[0].cells.length;

/** Each row as the server drew it, before it was selected or marked. */
const sources = new WeakMap();

function noteSources(body) {
  for (const row of body.rows) sources.set(row, row.outerHTML);
}

/** Requests that change the rows go one after another, so that a slow answer cannot undo a later one. */
function inTurn(work) {
  queue = queue.then(work, work);
  return queue;
}

async function ask(path, extra = {}, search = location.search) {
  const query = new URLSearchParams(search);
  for (const [name, value] of Object.entries(extra)) query.set(name, value);
  const answer = await request(`${grid.dataset.url}/${path}?${query}`);
  return jsonIn(answer);
}

async function fetchPage(place, search, given) {
  const page = given?.pages.find(({ cursor }) => cursor === place.cursor) ?? (await ask("rows", place, search));
  if (!page) return null;
  if (page.layout !== grid.dataset.layout) {
    layoutChanged = true;
    // The reload may have to wait, and what the rules now hide must not stay in sight meanwhile.
    isRuled = page.ruled;
    if (isRuled) {
      blank(pages());
      showTotals({});
    }
    reloadIfIdle();
    return null;
  }
  const body = document.createElement("tbody");
  body.innerHTML = page.rows;
  noteSources(body);
  const { cursor, previous, next, digest, columns } = page;
  Object.assign(body.dataset, { cursor, previous, next: next ?? "", digest, columns: columns.join(" ") });
  return body;
}

const fitsHeaders = (body) => body.dataset.columns === shownIds().join(" ");

function blank(bodies) {
  for (const cell of bodies.flatMap((body) => [...body.querySelectorAll("td, tr.group > th")])) {
    cell.replaceChildren();
    delete cell.dataset.values;
    sources.delete(cell.parentElement);
  }
}

/** The columns changed. Reloading waits until nothing that someone typed would be lost. */
export function reloadIfIdle() {
  if (!layoutChanged || isReloading || document.querySelector("dialog[open], #editor:popover-open, #grid[data-saving]")) return;
  isReloading = true;
  sessionStorage.setItem(grid.dataset.url, scroller.scrollLeft);
  location.reload();
}

/** A page starts with its first group's heading, which is not shown again if the page before ended in that group. */
function hideRepeatedHeadings() {
  let last;
  for (const body of pages()) {
    const headings = [...body.querySelectorAll("tr.group")];
    for (const heading of headings) heading.hidden = heading.dataset.group === last && last === headings[0].dataset.group;
    last = headings.at(-1)?.dataset.group ?? last;
  }
}

/** Adds pages at one end and removes others. `anchor` is a row that stays in the page, and stays where it is on screen. */
function show(added, removed, { atStart = false, anchor = null } = {}) {
  const [{ scrollTop }, top] = [scroller, anchor?.offsetTop];
  const ids = new Set(added.flatMap((body) => [...body.rows].map((row) => row.dataset.id)));
  for (const body of removed) body.remove();
  // A record that has moved since an earlier page was loaded would be there twice.
  for (const row of grid.querySelectorAll("tr[data-id]")) if (ids.has(row.dataset.id)) row.remove();
  const isRearranged = added.length && !fitsHeaders(added[0]);
  if (isRearranged) arrange(added[0].dataset.columns.split(" "));
  ((!atStart && pages().at(-1)) || grid.tHead).after(...added);
  hideRepeatedHeadings();
  if (isRearranged) freeze();
  scroller.scrollTop = scrollTop + (anchor?.isConnected ? anchor.offsetTop - top : 0);
  const isEmpty = !grid.querySelector("tr[data-id]");
  const isNarrowed = "filtered" in grid.dataset || new URLSearchParams(location.search).has("q");
  document.getElementById("no-matches").hidden = !(isEmpty && isNarrowed);
  document.getElementById("no-records").hidden = !(isEmpty && !isNarrowed);
  grid.dispatchEvent(new Event("rows-changed"));
}

export function inSight(body, margin = 0) {
  const [box, view] = [body.getBoundingClientRect(), scroller.getBoundingClientRect()];
  return box.bottom >= view.top - margin && box.top <= view.bottom + margin;
}

const rowInSight = () => pages().find((body) => inSight(body) && body.rows.length)?.lastElementChild;

/** The pages that can go from the far end when one is added. Those of a selected range stay. */
function spare(bodies) {
  const hasRange = grid.querySelectorAll(SELECTED).length > 1 && cellCount(bodies) < KEPT.selectedCells;
  const dropped = [];
  while (bodies.length >= KEPT.pages || cellCount(bodies) > KEPT.cells) {
    if (inSight(bodies[0], LOOK_AHEAD_PX) || (hasRange && bodies[0].querySelector(SELECTED))) break;
    dropped.push(bodies.shift());
  }
  return dropped;
}

/** Loads the page before the first or after the last. Resolves to whether there was one. */
async function extend({ atStart = false, keepsAll = false } = {}) {
  const cursor = atStart ? pages()[0].dataset.previous : pages().at(-1).dataset.next;
  const body = cursor && (await fetchPage(atStart ? { cursor, backwards: "" } : { cursor }));
  // Other columns were asked for meanwhile, and a refresh is waiting to show them.
  if (!body || !fitsHeaders(body)) return false;
  const dropped = keepsAll ? [] : spare(atStart ? pages().reverse() : pages());
  show([body], dropped, { atStart, anchor: rowInSight() });
  return true;
}

async function fill() {
  const roomBelow = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  while (roomBelow() < LOOK_AHEAD_PX && (await extend()));
  while (scroller.scrollTop < LOOK_AHEAD_PX && (await extend({ atStart: true })));
}

function fillSoon() {
  if (fillWaits) return;
  fillWaits = true;
  inTurn(() => {
    fillWaits = false;
    return fill();
  });
}

const rowKeys = (body) => [...(body?.rows ?? [])].map(({ dataset }) => dataset.id ?? dataset.group).join();

/** Replaces only the rows that differ, since laying out a whole wide page would hold up the next key. */
function patch(body, fresh) {
  for (const [position, row] of [...fresh.rows].entries()) {
    if (sources.get(row) !== sources.get(body.rows[position])) body.rows[position].replaceWith(row);
  }
  Object.assign(body.dataset, fresh.dataset);
  delete body.dataset.stale;
}

/** Fetches the pages in sight or selected again. Later ones are dropped, and earlier ones marked for when they are next seen. */
async function reloadPages(given) {
  const [bodies, { search }] = [pages(), location];
  const isWanted = (body) => inSight(body, LOOK_AHEAD_PX) || body.querySelector(SELECTED);
  const first = Math.max(bodies.findIndex(isWanted), 0);
  const wanted = Math.max(bodies.findLastIndex(isWanted) - first + 1, 1);
  const fresh = [];
  let cursor = bodies[first].dataset.cursor;
  do {
    const body = await fetchPage({ cursor }, search, given);
    if (!body) return false;
    fresh.push(body);
    cursor = body.dataset.next;
  } while (cursor && fresh.length < wanted);
  // Everything from here on is gone, so there is no record to read backwards from.
  if (!fresh[0].rows.length && fresh[0].dataset.cursor) return replaceAll("end");
  const earlier = bodies.slice(0, first);
  if (fitsHeaders(fresh[0])) {
    for (const body of earlier) body.dataset.stale = "";
    if (isRuled) blank(earlier);
    const later = bodies.slice(first);
    const hasSameRows = fresh.every((body, place) => later[place] && fitsHeaders(later[place]) && rowKeys(body) === rowKeys(later[place]));
    if (hasSameRows) for (const body of fresh) patch(later.shift(), body);
    show(hasSameRows ? [] : fresh, later);
  } else {
    const scrollTop = scroller.scrollTop - (bodies[first].offsetTop - bodies[0].offsetTop);
    show(fresh, bodies);
    scroller.scrollTop = scrollTop;
  }
  await fill();
  return true;
}

const scrollTo = (side) => (scroller.scrollTop = side === "end" ? scroller.scrollHeight : 0);

async function replaceAll(side) {
  const body = await fetchPage(side === "end" ? { backwards: "" } : {});
  if (!body) return false;
  show([body], pages());
  scrollTo(side);
  fillSoon();
  return true;
}

let counting = null;
let countIsOld = false;

function showCount({ text, totals }) {
  document.getElementById("count").textContent = text;
  showTotals(totals);
}

async function count() {
  countIsOld = true;
  if (counting) return;
  while (countIsOld) {
    countIsOld = false;
    counting = ask("count");
    const answer = await counting;
    if (answer) showCount(answer);
  }
  counting = null;
}

function refreshFrom(message) {
  sent = refreshWaits && !sent ? null : message;
  if (refreshWaits) return queue;
  refreshWaits = true;
  return inTurn(async () => {
    refreshWaits = false;
    const given = sent?.address === location.search.slice(1) ? sent : null;
    if (!(await reloadPages(given))) return;
    if (given && !counting) showCount(given.count);
    else count();
  });
}

export function refresh() {
  hasAskedItself = true;
  return refreshFrom(null);
}

/** Shows the rows in a message of the socket. The first after the person's own change may have been read before it. */
export function showSent(message) {
  const mayBeOlder = hasAskedItself;
  hasAskedItself = false;
  return refreshFrom(mayBeOlder ? null : message);
}

/** The search changed, so the rows start again from the top. */
export function restart() {
  return inTurn(async () => (await replaceAll("start")) && void count());
}

/** Shows the first or the last records: `side` is "start" or "end". The rows between are not read. */
export function jumpTo(side) {
  return inTurn(async () => {
    const { dataset } = side === "end" ? pages().at(-1) : pages()[0];
    if (dataset[side === "end" ? "next" : "previous"] || "stale" in dataset) await replaceAll(side);
    else scrollTo(side);
  });
}

/** Loads pages until `number` records follow this row, or the table ends. */
export function loadBelow({ dataset: { id } }, number) {
  function isShort() {
    const rows = [...grid.querySelectorAll("tr[data-id]")];
    const place = rows.findIndex((row) => row.dataset.id === id);
    return place >= 0 && rows.length - 1 - place < number;
  }
  return inTurn(async () => {
    while (isShort() && (await extend({ keepsAll: true })));
  });
}

noteSources(pages()[0]);
on("click", "[data-jump]", (_event, button) => jumpTo(button.dataset.jump));
new ResizeObserver(fillSoon).observe(scroller);
scroller.addEventListener("scroll", fillSoon);
scroller.addEventListener("scrollend", () => {
  if (pages().some((body) => "stale" in body.dataset && inSight(body))) refresh();
});
scroller.scrollLeft = Number(sessionStorage.getItem(grid.dataset.url));
sessionStorage.removeItem(grid.dataset.url);
count();
