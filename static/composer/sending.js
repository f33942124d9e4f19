// The message box. What is typed is kept until the server has it.
import { on } from "../ui/dom.js";
import { newKey, request } from "../ui/requests.js";
import { toast } from "../ui/toasts.js";
import { isSlash } from "./slash.js";
import { isRunning, keepAddress, refresh, scrollToEnd, thread } from "./thread.js";

const SEND_WITHIN_MS = 20000;
const [box, bubble, tooLong] = ["message", "sending", "too-long"].map((id) => document.getElementById(id));
const draftKey = box.dataset.draft;
/** The last message that is not known to have arrived. Sent again, it has the same key, so it counts once. */
let unconfirmed = null;

function typed() {
  const length = [...box.value.trim()].length;
  tooLong.hidden = length <= Number(box.dataset.longest);
  tooLong.querySelector("b").textContent = length.toLocaleString();
  try {
    sessionStorage.setItem(draftKey, box.value || (bubble.hidden ? "" : bubble.textContent));
  } catch {
    // The text is larger than the browser's storage, and stays in the box.
  }
}

export function setText(text) {
  box.value = text;
  box.focus();
  box.setSelectionRange(text.length, text.length);
  typed();
}

async function send(text, { isRetry = false } = {}) {
  if (unconfirmed?.text !== text) unconfirmed = { text, key: newKey() };
  const mine = unconfirmed;
  Object.assign(bubble, { textContent: text, hidden: isRetry });
  typed();
  keepAddress();
  scrollToEnd();
  const body = new URLSearchParams({ message: text });
  const headers = { "Idempotency-Key": mine.key };
  const response = await request(box.form.action, { method: "POST", body, headers, signal: AbortSignal.timeout(SEND_WITHIN_MS) });
  if (response) unconfirmed = null;
  else if (!bubble.hidden && unconfirmed === mine) {
    bubble.hidden = true;
    setText([text, box.value].filter(Boolean).join("\n"));
  }
  await refresh();
  if (response) arrived();
}

function arrived() {
  bubble.hidden = true;
  typed();
}

function say(text, options) {
  if (!bubble.hidden) return false;
  if (isRunning()) toast(box.form.dataset.busy, "error");
  else send(text, options);
  return !bubble.hidden;
}

box.form.addEventListener("submit", (event) => {
  event.preventDefault();
  const text = box.value.trim();
  if (text && tooLong.hidden && !isSlash() && say(text)) setText("");
});
box.addEventListener("input", typed);

// A message whose answer was lost shows up in the conversation, and then need not stay in the box.
thread.addEventListener("merged", ({ detail: added }) => {
  const texts = added.filter((block) => block.matches(".user")).map((block) => block.textContent);
  if (texts.includes(bubble.textContent)) arrived();
  if (!texts.includes(unconfirmed?.text)) return;
  if (box.value.trim() === unconfirmed.text) setText("");
  unconfirmed = null;
});

on("click", "[data-say]", (_event, button) => say(button.dataset.say));
on("click", "[data-begin]", (_event, button) => setText(button.dataset.begin));
on("click", "[data-retry]", (event, button) => event.detail > 1 || say(button.dataset.retry, { isRetry: true }));

const draft = sessionStorage.getItem(draftKey) ?? "";
const lastSaid = [...thread.querySelectorAll(".user")].at(-1)?.textContent;
setText(box.value || (draft === lastSaid ? "" : draft));
