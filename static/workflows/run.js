// Keeps a run current, on its page or in the chat. Only the parts that changed are replaced, so typing and open rows survive.
import { on, parsed, setChildren } from "../ui/dom.js";
import { answerTo } from "../ui/fetching.js";
import { reloadIfShutOut } from "../ui/signed_out.js";

const PAUSES_MS = { running: 300, waiting: 1500, failed: 5000 };
const ANSWER_WITHIN_MS = 60000;
const served = new WeakMap();
let transcript;
let timer;
let latest = 0;

function remember(element) {
  if (element.hasAttribute("data-keyed")) [...element.children].forEach(remember);
  else served.set(element, element.outerHTML);
}

function merge(shown, fresh) {
  const kept = new Map([...shown.children].map((child) => [child.id, child]));
  const wanted = [...fresh.children].map((child) => {
    const old = kept.get(child.id);
    if (old?.hasAttribute("data-keyed")) return merge(old, child);
    if (old && served.get(old) === child.outerHTML) return old;
    remember(child);
    return child;
  });
  setChildren(shown, wanted);
  return shown;
}

function show(html) {
  const scroller = transcript.closest(".scroll");
  const following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80;
  for (const fresh of [...parsed(html).children]) {
    const shown = document.getElementById(fresh.id);
    Object.assign(shown.dataset, fresh.dataset);
    merge(shown, fresh);
  }
  if (following) scroller.scrollTop = scroller.scrollHeight;
}

async function refresh() {
  const turn = ++latest;
  clearTimeout(timer);
  if (!transcript?.isConnected) return;
  const answer = await answerTo(`${transcript.dataset.url}?seen=${transcript.dataset.seen}`, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
  if (reloadIfShutOut(answer) || turn !== latest) return;
  // The run goes on while the connection is down, and the next try catches up.
  if (answer.status === 200 && transcript.isConnected) show(answer.text);
  schedule();
}

function schedule() {
  const pause = PAUSES_MS[transcript.dataset.status];
  if (pause && !document.hidden) timer = setTimeout(refresh, pause);
}

/** A page shows one run at a time, which may arrive after the page has loaded. */
function follow() {
  const shown = document.getElementById("transcript");
  if (!shown || shown === transcript) return;
  transcript = shown;
  latest++;
  clearTimeout(timer);
  remember(transcript);
  remember(document.getElementById("controls"));
  schedule();
}

on("click", "[data-edit]", (event, button) => {
  const editor = button.form.querySelector(".editing");
  button.hidden = true;
  editor.hidden = button.form.elements.edited.disabled = false;
  button.form.elements.edited.focus();
});

document.body.addEventListener("run-changed", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
document.addEventListener("htmx:load", follow);
follow();
const page = document.querySelector(".scroll:has(> .chat.run)");
if (page) page.scrollTop = page.scrollHeight;
