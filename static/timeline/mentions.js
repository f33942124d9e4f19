// Completes @names in a <textarea data-mentions>, from the list that follows it.
import { highlight, isComposing, on, placeNear, steerList } from "../ui/dom.js";
import { answerTo } from "../ui/fetching.js";

const TYPED = /(?<![A-Za-z0-9_/])@([\p{L}\p{N}_.+-]{0,40})$/u;
const BOX = "textarea[data-mentions]";
let lastAsked = 0;

const listOf = (box) => box.nextElementSibling;
const typedIn = (box) => TYPED.exec(box.value.slice(Math.max(0, box.selectionStart - 50), box.selectionStart));

export function closeMentions(box) {
  lastAsked++;
  highlight(box, listOf(box), null);
  listOf(box).hidden = true;
}

async function suggest(box) {
  const typed = typedIn(box);
  if (!typed) return closeMentions(box);
  const [list, asked] = [listOf(box), ++lastAsked];
  const address = `${list.dataset.url}?q=${encodeURIComponent(typed[1])}&${list.dataset.record}`;
  const answer = await answerTo(address);
  if (asked !== lastAsked) return;
  list.innerHTML = answer.status === 200 ? answer.text : "";
  list.hidden = !list.children.length;
  list.dataset.typed = typed[1];
  placeNear(list, box);
  highlight(box, list, list.firstElementChild);
}

function complete(box, username) {
  const typed = typedIn(box);
  if (typed) box.setRangeText(`@${username} `, box.selectionStart - typed[0].length, box.selectionStart, "end");
  box.focus();
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

/** The list may be a few keys behind, and then its choice counts only if it still fits what was typed. */
function stillFits(box, option) {
  const typed = typedIn(box)?.[1];
  return typed === listOf(box).dataset.typed || (typed && option.textContent.toLowerCase().includes(typed.toLowerCase()));
}

function steer(event, box) {
  const list = listOf(box);
  if (list.hidden || isComposing(event) || event.shiftKey) return;
  const current = list.querySelector("[aria-selected=true]");
  if (event.key === "Escape") {
    event.preventDefault();
    closeMentions(box);
  } else if (event.key !== "Enter" && event.key !== "Tab") steerList(event, box, list);
  else if (current && stillFits(box, current)) {
    event.preventDefault();
    current.click();
  }
}

function followBox() {
  const list = document.querySelector(".talk-people:not([hidden])");
  if (list) placeNear(list, list.previousElementSibling);
}

for (const type of ["resize", "scroll"]) addEventListener(type, followBox, { capture: true });
on("input", BOX, (_event, box) => suggest(box));
// Before the Enter that sends.
on("keydown", BOX, steer, { capture: true });
on("focusout", BOX, (_event, box) => closeMentions(box));
on("mousedown", ".talk-people", (event) => event.preventDefault());
on("click", ".talk-people [role=option]", (_event, option) => complete(option.parentElement.previousElementSibling, option.dataset.username));
