// What a turn shows while it runs: its to-do list, its tools, its words so far and its time.
import { fromTemplate } from "../ui/dom.js";

const SLOW_SECONDS = 3;
const panel = document.getElementById("working");
const elapsed = document.getElementById("elapsed");
const [todos, tools, words] = ["todos", "tools", "words"].map((part) => document.getElementById(`working-${part}`));
const { labels: toolLabels, ...stored } = JSON.parse(document.getElementById("working-data").textContent);
let ticker;

function task(text, status) {
  const item = fromTemplate("task-template");
  item.dataset.status = status;
  item.lastElementChild.textContent = text;
  return item;
}

/** `seconds` is how long the turn has run, or null when none does. */
export function showProgress(seconds) {
  clearInterval(ticker);
  panel.hidden = seconds === null;
  if (panel.hidden) return [todos, tools, words].forEach((part) => part.replaceChildren());
  const startedAt = Date.now() - seconds * 1000;
  const tick = () => {
    const whole = Math.floor((Date.now() - startedAt) / 1000);
    elapsed.textContent = whole < SLOW_SECONDS ? "" : `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
  };
  tick();
  ticker = setInterval(tick, 1000);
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

progressFrames.todos(stored);
