// A refused paste is kept, so that its faulty cell can be corrected or its question answered.
import { cellAt, nameOf } from "./places.js";

const dialog = document.getElementById("refused-paste");
const box = dialog.querySelector("textarea");

function answerButton({ label }, position) {
  return Object.assign(document.createElement("button"), { className: "button", value: position, textContent: label });
}

/** Changes `range` as the person says. Resolves to whether to send it again. */
export async function correct(range, { message, cell: { row, record, column, answers = [] } = {} }) {
  const [texts, position] = [range.rows[row - 1], range.columns.indexOf(column)];
  const hasCell = position >= 0;
  const cell = hasCell && record ? cellAt({ record, column }) : null;
  dialog.querySelector("[role=alert]").textContent = message;
  dialog.querySelector("[data-answers]").replaceChildren(...answers.map(answerButton));
  box.parentElement.hidden = !hasCell;
  box.value = hasCell ? texts[position] : "";
  box.labels[0].textContent = hasCell ? nameOf(column) : "";
  cell?.setAttribute("aria-invalid", "true");
  dialog.returnValue = "";
  dialog.showModal();
  box.select();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  cell?.removeAttribute("aria-invalid");
  const answer = answers[dialog.returnValue];
  if (answer) range.answers[answer.name] = answer.value;
  if (hasCell) texts[position] = box.value;
  return Boolean(dialog.returnValue);
}

// A stray click beside the dialog must not throw the paste away.
dialog.addEventListener("mousedown", (event) => event.stopPropagation());
dialog.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  dialog.close(event.submitter?.value ?? "again");
});
