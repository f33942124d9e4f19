// Moves a card: by dragging, by the keyboard, or from its button, which is what a finger uses.
import { ask } from "../ui/dialogs.js";
import { on } from "../ui/dom.js";
import { messageIn } from "../ui/fetching.js";
import { newKey, request } from "../ui/requests.js";
import { toast } from "../ui/toasts.js";
import { deck, hold, laneOf, lanes, makeCurrent, refresh } from "./deck.js";

const chooser = document.getElementById("move-dialog");
const day = document.getElementById("move-day");
const undoButton = document.getElementById("undo-move");
let runs = [];
let undoing = Promise.resolve();
/** The card in hand, and the lane that it is over. */
export let held = null;
let over = null;

const laneWith = (key) => lanes().find((lane) => lane.dataset.lane === key);

function tell(response) {
  const message = messageIn(response.headers.get("HX-Trigger"));
  if (message) toast(message);
}

/** The card goes there at once, and back again unless the move went through. */
async function move(card, target) {
  const home = laneOf(card);
  if (target === home.dataset.lane || card.ariaBusy) return;
  const body = new URLSearchParams({ record: card.dataset.id, place: card.dataset.place, source: home.dataset.lane, target });
  const [list, next, hadFocus] = [card.parentElement, card.nextElementSibling, card.contains(document.activeElement)];
  const put = (parent, before) => {
    parent?.insertBefore(card, before?.parentElement === parent ? before : null);
    if (hadFocus) card.querySelector(".card-title").focus();
  };
  const there = laneWith(target)?.querySelector(".lane-cards");
  card.ariaBusy = "true";
  makeCurrent(card);
  put(there, there?.firstElementChild);
  const response = await request(`${location.pathname}/move`, { method: "POST", body, headers: { "Idempotency-Key": newKey() } });
  const run = response?.headers.get("X-Run-Id");
  if (response?.headers.has("X-Can-Undo")) runs.push(run);
  if (!run) {
    card.ariaBusy = null;
    if (card.isConnected) put(list, next);
  }
  undoButton.hidden = !runs.length;
  // The command needs more than the move tells, so this is its form.
  if (response?.status === 200) return htmx.swap("#dialog", response.text, { swapStyle: "innerHTML" });
  if (response) tell(response);
  // A lost answer may have been to a move that went through.
  if (navigator.onLine) refresh();
}

/** A move that cannot be taken back stays on top until the person agrees to pass over it. */
async function takeBack() {
  const run = runs.at(-1);
  if (!run) return;
  let cause;
  const response = await request(`${deck.dataset.table}/undo/${run}`, { method: "POST", refused: ({ message }) => (cause = message) });
  if (response || (cause && (await ask(cause, undoButton.dataset.skip)))) runs = runs.filter((each) => each !== run);
  undoButton.hidden = !runs.length;
  if (!response) return;
  tell(response);
  refresh();
}

export const undo = () => (undoing = undoing.then(takeBack));

export function pickUp(card) {
  if (!card.draggable) return;
  held = card;
  hold(true);
  card.classList.add("held");
  hover(laneOf(card));
}

function hover(lane) {
  if (lane === over) return;
  over?.classList.remove("over");
  over = lane;
  over?.classList.add("over");
  document.getElementById("card-status").textContent = over?.ariaLabel ?? "";
}

export function hoverBy(steps) {
  const all = lanes();
  hover(all[all.indexOf(over) + steps] ?? over);
  over.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** Without a lane's key, the card stays where it was. */
export function putDown(target) {
  const card = held;
  if (!card) return;
  held = null;
  card.classList.remove("held");
  hover(null);
  hold(false);
  if (target !== undefined) move(card, target);
}

export const drop = () => putDown(over?.dataset.lane);

on("dragstart", ".record-card", (event, card) => {
  event.dataTransfer.setData("text/plain", card.querySelector(".card-title").textContent);
  event.dataTransfer.effectAllowed = "move";
  pickUp(card);
});
on("dragover", "[data-lane]", (event, lane) => {
  if (!held) return;
  event.preventDefault();
  hover(lane);
});
on("drop", "[data-lane]", (event, lane) => {
  event.preventDefault();
  putDown(lane.dataset.lane);
});
document.addEventListener("dragend", () => putDown());

function laneButton(lane) {
  const button = Object.assign(document.createElement("button"), { className: "button", textContent: lane.ariaLabel, value: lane.dataset.lane });
  button.disabled = lane === laneOf(held);
  return button;
}

on("click", ".card-move", (_event, button) => {
  pickUp(button.closest(".record-card"));
  document.getElementById("move-title").textContent = held.querySelector(".card-title").textContent;
  if (day) day.value = laneOf(held).dataset.lane;
  else document.getElementById("move-lanes").replaceChildren(...lanes().map(laneButton));
  chooser.showModal();
  chooser.querySelector(".dialog-body :is(input, button:enabled)")?.focus();
});
chooser.addEventListener("submit", ({ submitter }) => {
  chooser.close();
  putDown(day ? day.value : submitter.value);
});
chooser.addEventListener("close", () => chooser.open || putDown());
undoButton.addEventListener("click", undo);
