// The conversation. The socket says what is happening; the server renders what has happened.
import { ask } from "../ui/dialogs.js";
import { fromTemplate, on } from "../ui/dom.js";
import { request } from "../ui/requests.js";
import { progressFrames, showProgress } from "./progress.js";
import { isSlash } from "./slash.js";
import { connect } from "./socket.js";

const NEAR_BOTTOM_PX = 120;
const byId = (id) => document.getElementById(id);
const [chat, earlier, thread, notes, box] = ["chat", "earlier", "thread", "notes", "message"].map(byId);
const scroller = chat.parentElement;
let running = false;
let unsent = null;
let latestRefresh = 0;

function scrollToEnd() {
  const card = running ? null : byId("approval");
  const introduction = card?.previousElementSibling;
  if (card) (introduction?.matches(".assistant") ? introduction : card).scrollIntoView({ block: "start" });
  else scroller.scrollTop = scroller.scrollHeight;
}

function setRunning(value) {
  running = value;
  showProgress(value);
  byId("send").hidden = value;
  byId("stop").hidden = !value;
  byId("start-over").disabled = value;
  byId("approval")?.toggleAttribute("inert", value);
}

function errorText(code) {
  return byId("error-texts").content.querySelector(`[data-error="${CSS.escape(code)}"]`)?.textContent;
}

function note(text) {
  const element = fromTemplate("note-template");
  element.lastElementChild.textContent = text;
  notes.replaceChildren(element);
  scroller.scrollTop = scroller.scrollHeight;
}

/** Show the stored conversation, and whether a turn still runs. The server sends nothing when nothing changed. */
async function refresh(stillRunning = false) {
  const mine = ++latestRefresh;
  const response = await request(`${chat.dataset.transcript}?seen=${thread.firstElementChild?.dataset.state ?? ""}`);
  const html = await response?.text();
  if (mine !== latestRefresh) return;
  if (html) htmx.swap(thread, html, { swapStyle: "innerHTML" });
  setRunning(stillRunning);
  if (html) scrollToEnd();
}

/** Saving ends the thread. Its messages stay on screen, followed by the new command. */
async function showSaved({ command_id: id }) {
  const html = await (await request(`${chat.dataset.saved}?command=${id}`))?.text();
  byId("approval")?.remove();
  earlier.append(...thread.querySelectorAll(".message"));
  thread.replaceChildren();
  htmx.swap(earlier, html ?? "", { swapStyle: "beforeend" });
  setRunning(false);
  scrollToEnd();
  htmx.trigger(document.body, "sidebar-changed");
}

function startTurn(frame, text) {
  latestRefresh++;
  notes.replaceChildren();
  if (text) {
    unsent = Object.assign(document.createElement("div"), { className: "message user", textContent: text });
    thread.append(unsent);
  }
  setRunning(true);
  scrollToEnd();
  send(frame);
}

/** A message that started no turn goes back into the box, so that nothing typed is lost. */
function takeBack() {
  box.value ||= unsent?.textContent ?? "";
  unsent?.remove();
  unsent = null;
}

const frames = {
  ...progressFrames,
  connected({ running_turn_id: turn }, sending) {
    byId("reconnecting").hidden = true;
    if (sending) return;
    if (turn) setRunning(true);
    refresh(Boolean(turn));
  },
  turn_started() {
    unsent = null;
    if (!running) refresh(true);
  },
  async turn_result({ status, saved, failure }) {
    if (status === "saved") return showSaved(saved);
    await refresh();
    if (status === "failed") note(errorText(failure?.error ?? "failed"));
  },
  thread_deleted() {
    earlier.replaceChildren();
    notes.replaceChildren();
    refresh();
  },
  async error({ error, message }) {
    takeBack();
    await refresh(error === "turn_in_progress");
    note(errorText(error) ?? message);
  },
};

const send = connect(chat.dataset.socket, {
  onFrame(frame, sending) {
    const following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_BOTTOM_PX;
    frames[frame.event]?.(frame, sending);
    if (running && following) scrollToEnd();
  },
  onDrop(forGood) {
    byId("reconnecting").hidden = forGood;
  },
});

box.form.addEventListener("submit", (event) => {
  event.preventDefault();
  const message = box.value.trim();
  if (!message || running || isSlash()) return;
  box.value = "";
  startTurn({ message }, message);
});

function answer(decision, message) {
  if (running) return;
  startTurn({ resume: { decision, message: message || undefined, approval_id: byId("approval").dataset.id } }, message);
}

on("click", "#approve", () => answer("approve"));
on("submit", "#rejection", (event, form) => {
  event.preventDefault();
  answer("reject", form.elements.reason.value.trim());
});
on("click", "[data-toggle-rejection]", () => {
  const rejecting = byId("rejection").hidden;
  byId("rejection").hidden = !rejecting;
  byId("decision").hidden = rejecting;
  (rejecting ? byId("reason") : byId("approve")).focus();
  if (rejecting) byId("rejection").scrollIntoView({ block: "center" });
});

on("click", "#stop", () => send({ action: "cancel" }));
on("click", "#start-over", async (_event, { dataset }) => {
  if (await ask(dataset.question, dataset.action)) send({ action: "delete_thread" });
});
on("click", "[data-say]", (_event, button) => {
  box.value = button.dataset.say;
  box.blur();
  box.focus();
});

// Text that a link put in the box is not put back by a reload.
history.replaceState(null, "", location.pathname);
box.setSelectionRange(box.value.length, box.value.length);
scrollToEnd();
