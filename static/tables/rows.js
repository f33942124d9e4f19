// Loads the rows as people scroll, and keeps those in sight up to date. Each <tbody> is one page.
import { request } from "../ui/requests.js";

export const grid = document.getElementById("grid");
export const scroller = document.getElementById("scroller");
/** Whether rules limit what this person sees, or have come to since the page was loaded. */
export let isRuled = "ruled" in grid.dataset;
const end = document.getElementById("grid-end");
const LOOK_AHEAD_PX = 800;

let queue = Promise.resolve();
let refreshWaits = false;
let layoutChanged = false;
let isReloading = false;

/** Requests that change the rows go one after another, so that a slow answer cannot undo a later one. */
function inTurn(work) {
  queue = queue.then(work, work);
  return queue;
}

async function ask(path, extra = {}) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(extra)) query.set(name, value);
  return (await request(`${grid.dataset.url}/${path}?${query}`))?.json();
}

async function fetchPage(cursor) {
  const page = await ask("rows", { cursor });
  if (!page) return null;
  if (page.layout !== grid.dataset.layout) {
    layoutChanged = true;
    // The reload may have to wait, and what the rules now hide must not stay in sight meanwhile.
    isRuled = page.ruled;
    if (isRuled) blank(grid.tBodies);
    reloadIfIdle();
    return null;
  }
  const body = document.createElement("tbody");
  body.innerHTML = page.rows;
  Object.assign(body.dataset, { cursor, next: page.next ?? "", digest: page.digest });
  return body;
}

function blank(bodies) {
  for (const cell of [...bodies].flatMap((body) => [...body.querySelectorAll("td")])) {
    cell.replaceChildren();
    delete cell.dataset.values;
  }
}

/** The columns changed. Reloading waits until nothing that someone typed would be lost. */
export function reloadIfIdle() {
  if (!layoutChanged || isReloading || document.querySelector("dialog[open], #editor:popover-open, #grid[data-saving]")) return;
  isReloading = true;
  sessionStorage.setItem(grid.dataset.url, scroller.scrollLeft);
  location.reload();
}

function show(bodies, replaced) {
  grid.dispatchEvent(new Event("rows-changing"));
  const ids = new Set(bodies.flatMap((body) => [...body.rows].map((row) => row.dataset.id)));
  // A record that has moved since an earlier page was loaded would be there twice.
  for (const row of grid.querySelectorAll("tr[data-id]")) if (ids.has(row.dataset.id) && !replaced.includes(row.parentElement)) row.remove();
  const { scrollTop } = scroller;
  grid.append(...bodies);
  for (const body of replaced) body.remove();
  scroller.scrollTop = scrollTop;
  const isEmpty = !grid.querySelector("tr[data-id]");
  const isNarrowed = "filtered" in grid.dataset || new URLSearchParams(location.search).has("q");
  document.getElementById("no-matches").hidden = !(isEmpty && isNarrowed);
  document.getElementById("no-records").hidden = !(isEmpty && !isNarrowed);
  grid.dispatchEvent(new Event("rows-changed"));
}

export function inSight(body) {
  const [box, view] = [body.getBoundingClientRect(), scroller.getBoundingClientRect()];
  return box.bottom >= view.top && box.top <= view.bottom;
}

async function loadMore() {
  const nearsEnd = () => end.getBoundingClientRect().top < scroller.getBoundingClientRect().bottom + LOOK_AHEAD_PX;
  while (nearsEnd() && grid.lastElementChild.dataset.next) {
    const body = await fetchPage(grid.lastElementChild.dataset.next);
    if (!body) return;
    show([body], []);
  }
}

/** Fetches the pages in sight again. Later ones are dropped, and earlier ones marked for when they are next seen. */
async function reloadPages() {
  const bodies = [...grid.tBodies];
  const first = Math.max(bodies.findIndex(inSight), 0);
  const wanted = Math.max(bodies.filter(inSight).length, 1);
  const fresh = [];
  let cursor = bodies[first].dataset.cursor;
  do {
    const body = await fetchPage(cursor);
    if (!body) return false;
    fresh.push(body);
    cursor = body.dataset.next;
  } while (cursor && fresh.length < wanted);
  for (const body of bodies.slice(0, first)) body.dataset.stale = "";
  if (isRuled) blank(bodies.slice(0, first));
  show(fresh, bodies.slice(first));
  await loadMore();
  return true;
}

let counting = null;
let countIsOld = false;

async function count() {
  countIsOld = true;
  if (counting) return;
  while (countIsOld) {
    countIsOld = false;
    counting = ask("count");
    const answer = await counting;
    if (answer) document.getElementById("count").textContent = answer.text;
  }
  counting = null;
}

export function refresh() {
  if (refreshWaits) return queue;
  refreshWaits = true;
  return inTurn(async () => {
    refreshWaits = false;
    if (await reloadPages()) count();
  });
}

/** The search changed, so the rows start again from the top. */
export function restart() {
  scroller.scrollTop = 0;
  return refresh();
}

new IntersectionObserver(() => inTurn(loadMore), { root: scroller, rootMargin: `${LOOK_AHEAD_PX}px 100000px` }).observe(end);
scroller.addEventListener("scrollend", () => {
  if ([...grid.querySelectorAll("[data-stale]")].some(inSight)) refresh();
});
scroller.scrollLeft = Number(sessionStorage.getItem(grid.dataset.url));
sessionStorage.removeItem(grid.dataset.url);
count();
