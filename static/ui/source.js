// Editors of JSON and YAML: line numbers, and going to the line of an error.
import { on } from "./dom.js";

const numbersOf = (box) => box.previousElementSibling;

function drawNumbers(box, marked = 0) {
  const lines = box.value.split("\n").map((_text, index) => `${index + 1}\n`);
  const mark = Object.assign(document.createElement("mark"), { textContent: lines[marked - 1] ?? "" });
  numbersOf(box).replaceChildren(lines.slice(0, Math.max(marked - 1, 0)).join(""), mark, lines.slice(marked).join(""));
  numbersOf(box).scrollTop = box.scrollTop;
}

function goToLine(box, wanted) {
  const lines = box.value.split("\n");
  const line = Math.min(wanted, lines.length);
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  const caret = start + Math.max(lines[line - 1].search(/\S/), 0);
  box.setSelectionRange(caret, caret);
  box.focus();
  box.scrollTo(0, (line - 0.5) * parseFloat(getComputedStyle(box).lineHeight) - box.clientHeight / 2);
  drawNumbers(box, line);
}

function drawAll(scope) {
  for (const box of scope.querySelectorAll(".numbered > textarea")) drawNumbers(box);
}

function faultAt({ line, label, message }) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "to-line", textContent: label });
  button.dataset.line = line;
  const fault = document.createElement("span");
  fault.append(button, " ", message);
  return fault;
}

drawAll(document);
document.addEventListener("htmx:load", ({ target }) => drawAll(target));
on("input", ".numbered > textarea", (_event, box) => drawNumbers(box));
on("scroll", ".numbered > textarea", (_event, box) => (numbersOf(box).scrollTop = box.scrollTop), { capture: true });
on("click", ".to-line", (_event, button) => goToLine(button.closest("form").querySelector(".numbered > textarea"), Number(button.dataset.line)));

on("refused", "form:has(.numbered)", ({ detail: { lines = [] } }, form) => {
  if (lines.length) form.querySelector(".field-error")?.replaceChildren(...lines.map(faultAt));
  form.querySelector(":is(.field-error, .danger) .to-line")?.click();
  form.querySelector(".field-error")?.scrollIntoView({ block: "nearest" });
});
