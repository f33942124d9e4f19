// What the keyboard and the buttons of a board or a calendar do.
import { openDialog } from "../ui/dialogs.js";
import { on, onSearch } from "../ui/dom.js";
import { changeAddress, deck, laneOf, lanes, makeCurrent } from "./deck.js";
import { drop, held, hoverBy, pickUp, putDown, undo } from "./moving.js";

const search = document.getElementById("search");
const DAYS_A_WEEK = 7;

const cardsOf = (lane) => [...lane.querySelectorAll(".record-card")];

/** How many lanes a key goes. Up and down go by weeks where the days are laid out in them. */
function laneSteps(key) {
  const days = deck.querySelector(".days");
  const down = !days ? 0 : getComputedStyle(days).display === "grid" ? DAYS_A_WEEK : 1;
  return { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -down, ArrowDown: down }[key];
}

function neighbourOf(card, key) {
  const forwards = key === "ArrowRight" || key === "ArrowDown";
  if (key === "ArrowUp" || key === "ArrowDown") {
    const all = cardsOf(deck);
    return all[all.indexOf(card) + (forwards ? 1 : -1)];
  }
  const filled = lanes().filter((lane) => cardsOf(lane).length);
  const lane = filled[filled.indexOf(laneOf(card)) + (forwards ? 1 : -1)];
  return lane && (cardsOf(lane)[cardsOf(laneOf(card)).indexOf(card)] ?? cardsOf(lane).at(-1));
}

on("keydown", ".card-title", (event, title) => {
  const { key } = event;
  const card = title.parentElement;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key.startsWith("Arrow")) held ? hoverBy(laneSteps(key)) : neighbourOf(card, key)?.querySelector(".card-title").focus();
  else if (held && (key === " " || key === "Enter")) event.repeat || drop();
  else if (held && key === "Escape") putDown();
  else if (key === " " && card.draggable) event.repeat || pickUp(card);
  else return;
  event.preventDefault();
});
// Firefox presses a button when Space comes up, whatever happened when it went down.
on("keyup", "[draggable] > .card-title", (event) => event.key === " " && event.preventDefault());
on("focusin", ".record-card", (_event, card) => makeCurrent(card));
on("focusout", ".held > .card-title", () => setTimeout(() => document.querySelector("dialog[open], .held:focus-within, .held:active") || putDown()));

document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.shiftKey || event.key?.toLowerCase() !== "z" || event.target.closest("input, textarea, dialog")) return;
  event.preventDefault();
  undo();
});

on("click", ".record-card", ({ target }, card) => {
  if (target.closest(".card-move")) return;
  putDown();
  makeCurrent(card);
  openDialog(`${deck.dataset.table}/records/${card.dataset.id}`);
});
on("click", "[data-more]", (_event, button) => {
  makeCurrent(cardsOf(laneOf(button)).at(-1));
  changeAddress((address) => address.append("more", laneOf(button).dataset.lane));
});
on("click", "[data-month]", (_event, { dataset }) =>
  changeAddress((address) => {
    address.delete("more");
    dataset.month ? address.set("month", dataset.month) : address.delete("month");
  }),
);

onSearch(search, () => changeAddress((address) => (search.value.trim() ? address.set("q", search.value) : address.delete("q"))));
