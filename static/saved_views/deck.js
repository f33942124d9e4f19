// Draws a board's or a calendar's cards again when they change, keeping the scroll and the focus where they were.
import { parsed } from "../ui/dom.js";
import { follow } from "../ui/following.js";
import { request } from "../ui/requests.js";

export const deck = document.getElementById("deck");
export const lanes = () => [...deck.querySelectorAll("[data-lane]")];
export const laneOf = (element) => element.closest("[data-lane]");
let latest = 0;
let isHeld = false;
let isBehind = false;
let hasAskedItself = false;

/** One card is the deck's stop for Tab, and the arrow keys go on from it. */
export function makeCurrent(card) {
  for (const button of deck.querySelectorAll(".record-card button[tabindex='0']")) button.tabIndex = -1;
  for (const button of card?.querySelectorAll("button") ?? []) button.tabIndex = 0;
}

function show(fresh) {
  const old = deck.firstElementChild;
  const current = deck.querySelector(".card-title[tabindex='0']")?.parentElement;
  const focused = deck.contains(document.activeElement) ? document.activeElement : null;
  const scrolls = new Map(lanes().map((lane) => [lane.dataset.lane, lane.querySelector(".lane-scroll")?.scrollTop]));
  const { scrollLeft, scrollTop } = deck;
  old.replaceWith(fresh);
  htmx.process(fresh);
  for (const lane of lanes()) lane.querySelector(".lane-scroll")?.scrollTo(0, scrolls.get(lane.dataset.lane) ?? 0);
  deck.scrollTo(scrollLeft, scrollTop);
  const copies = [...deck.querySelectorAll(`.record-card[data-id="${current?.dataset.id}"]`)];
  const card = copies.find((each) => laneOf(each).dataset.lane === laneOf(current).dataset.lane) ?? copies[0] ?? deck.querySelector(".record-card");
  makeCurrent(card);
  if (focused) (document.getElementById(focused.id) ?? card?.querySelector(".card-title"))?.focus({ preventScroll: true });
}

export function refresh() {
  hasAskedItself = true;
  return redraw();
}

async function redraw(drawn) {
  const turn = ++latest;
  const html = drawn || (await request(`${location.pathname}/cards${location.search}`))?.text;
  if (!html || turn !== latest) return;
  isBehind = isHeld;
  if (!isHeld) show(parsed(html).getElementById("cards"));
}

/** While someone has a card in hand, nothing moves under it. */
export function hold(wanted) {
  isHeld = wanted;
  if (!isHeld && isBehind) refresh();
}

function watch() {
  send({ address: document.hidden ? null : location.search.slice(1) });
}

export function changeAddress(change) {
  const url = new URL(location);
  change(url.searchParams);
  history.replaceState(null, "", url);
  document.dispatchEvent(new Event("state-changed"));
  watch();
  return refresh();
}

function changed({ version, cards, address, drawn }) {
  // The first message after the person's own change may have been drawn before it.
  const isUsable = !hasAskedItself && address === location.search.slice(1);
  hasAskedItself = false;
  const isIdle = !isHeld && !document.querySelector("dialog[open]");
  // Someone changed the view itself. Filters that this person has set and not saved stay.
  if (isIdle && String(version) !== deck.dataset.version) {
    if (!document.getElementById("view-changes").hidden) return location.reload();
    const month = new URLSearchParams(location.search).get("month");
    return location.replace(location.pathname + (month ? `?${new URLSearchParams({ month })}` : ""));
  }
  if (cards !== deck.firstElementChild.dataset.digest) redraw(isUsable && drawn);
}

document.addEventListener("visibilitychange", watch);
document.addEventListener("records-changed", refresh);
document.getElementById("dialog").addEventListener("close", () => {
  if (document.activeElement === document.body || document.activeElement.closest("dialog")) deck.querySelector(".card-title[tabindex='0']")?.focus();
  watch();
});
makeCurrent(deck.querySelector(".record-card"));
const send = follow(deck, location.pathname, { opened: watch, changed });
