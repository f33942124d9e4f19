// What a turn shows while it runs: its to-do list, its tools and its words so far.
import { fromTemplate } from "../ui/dom.js";

const panel = document.getElementById("progress");
const [todos, tools, words] = ["todos", "tools", "words"].map((part) => document.getElementById(`progress-${part}`));
const toolLabels = JSON.parse(document.getElementById("tool-labels").textContent);

function task(text, status) {
  const item = fromTemplate("task-template");
  item.dataset.status = status;
  item.lastElementChild.textContent = text;
  return item;
}

export function showProgress(shown) {
  panel.hidden = !shown;
  if (!shown) for (const part of [todos, tools, words]) part.replaceChildren();
}

export const progressFrames = {
  token({ text }) {
    words.append(text);
  },
  todos(frame) {
    todos.replaceChildren(...frame.todos.map(({ content, status }) => task(content, status)));
  },
  tool_call_start({ id, name }) {
    if (words.lastChild && words.lastChild.data !== "\n") words.append("\n");
    if (!toolLabels[name]) return;
    const item = task(toolLabels[name], "in_progress");
    item.dataset.call = id;
    tools.append(item);
  },
  tool_call_end({ id, ok }) {
    const item = [...tools.children].findLast(({ dataset }) => dataset.call === id);
    if (item) item.dataset.status = ok ? "completed" : "failed";
  },
};

progressFrames.todos(JSON.parse(document.getElementById("plan").textContent));
