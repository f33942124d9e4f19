// The conversation on screen. Blocks whose key is unchanged stay as they are, so charts and half-filled forms survive.
import { parsed, setChildren } from "../ui/dom.js";
import { answerTo } from "../ui/fetching.js";
import { reloadIfShutOut } from "../ui/signed_out.js";
import { showProgress } from "./progress.js";

const NEAR_END_PX = 120;
const ASK_AGAIN_MS = 2000;
const ITEMS_NAMED = 12;
const chat = document.getElementById("chat");
const scroller = chat.parentElement;
export const thread = document.getElementById("thread");
let timer;
let isAsking = false;
let asksAgain = false;

export const isRunning = () => thread.dataset.elapsed !== "";
export const scrollToEnd = () => (scroller.scrollTop = scroller.scrollHeight);
const isNearEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX;

export function keepingToEnd(change) {
  const wasNearEnd = isNearEnd();
  change();
  if (wasNearEnd && isRunning()) scrollToEnd();
}

/** From now on a reload opens this conversation, whichever is the latest. It also drops text that a link put in the box. */
export const keepAddress = () => history.replaceState(null, "", chat.dataset.address);

/** A reply is read from its start, however long it is. */
function scrollToReply() {
  const blocks = [...thread.children];
  const first = blocks[blocks.findLastIndex((block) => block.matches(".user")) + 1];
  const card = thread.lastElementChild?.querySelector(".approval, .decided");
  if (isRunning() || !first) scrollToEnd();
  else (card && card.getBoundingClientRect().top - first.getBoundingClientRect().top > scroller.clientHeight / 2 ? card : first).scrollIntoView({ block: "start" });
}

function showStanding() {
  showProgress(isRunning() ? Number(thread.dataset.elapsed) : null);
  document.getElementById("approval")?.toggleAttribute("inert", isRunning());
  clearTimeout(timer);
  // The socket may be dead without knowing it.
  if (isRunning()) timer = setTimeout(refresh, ASK_AGAIN_MS);
}

function merge(fresh) {
  const kept = new Map([...thread.children].map((block) => [block.dataset.key, block]));
  return setChildren(thread, [...fresh.children].map((block) => kept.get(block.dataset.key) ?? block));
}

function show(html) {
  const fresh = parsed(html).firstElementChild;
  // Its suggestions are made only for a page that opens empty.
  if (!fresh.children.length && thread.children.length) return location.reload();
  const wasNearEnd = isNearEnd();
  Object.assign(thread.dataset, fresh.dataset);
  const added = merge(fresh);
  thread.dispatchEvent(new CustomEvent("merged", { detail: added }));
  showStanding();
  if (thread.children.length) keepAddress();
  if (added.includes(thread.lastElementChild) && wasNearEnd) scrollToReply();
  else added.findLast((block) => block.querySelector(".card-header"))?.querySelector(".card-header").scrollIntoView({ block: "nearest" });
  for (const block of added) block.querySelector("#approval [role=alert]")?.scrollIntoView({ block: "nearest" });
}

async function ask() {
  const items = [...thread.querySelectorAll(":scope > .item")].slice(-ITEMS_NAMED);
  const query = new URLSearchParams([["seen", thread.dataset.state], ...items.map(({ dataset }) => ["has", dataset.key])]);
  const answer = await answerTo(`${chat.dataset.transcript}?${query}`, { signal: AbortSignal.timeout(60000) });
  // The page itself says why: signed out, no longer a member, or viewing as someone.
  if (reloadIfShutOut(answer)) return;
  if (answer.status === 200) show(answer.text);
  else if (!answer.ok || isRunning()) timer = setTimeout(refresh, ASK_AGAIN_MS);
}

/** Show the stored conversation. One request is under way at a time, and one that fails is made again until it works. */
export async function refresh() {
  asksAgain = true;
  if (isAsking) return;
  isAsking = true;
  try {
    while (asksAgain) {
      asksAgain = false;
      clearTimeout(timer);
      await ask();
    }
  } finally {
    isAsking = false;
  }
}

if (thread.children.length || new URLSearchParams(location.search).size > 0) keepAddress();
showStanding();
if (thread.children.length) scrollToReply();
