// Draws each result's chart when it comes onto the page, and opens the records behind a figure.
import { openDialog } from "../ui/dialogs.js";
import { on } from "../ui/dom.js";
import { configuration } from "./drawing.js";
import { joinWideTables, splitWideTables } from "./printing.js";

const charts = new Map();
const library = document.querySelector("meta[name=chart-library]").content;

function openRecords(element, keys, click) {
  // The second half of a double click would open them again, perhaps after they were closed.
  if (click.detail > 1) return;
  const address = `${element.closest("[data-records]").dataset.records}&keys=${encodeURIComponent(keys)}`;
  openDialog(address, { source: element });
}

function draw(canvas) {
  const earlier = charts.get(canvas);
  const settings = configuration(canvas, (keys, click) => openRecords(canvas, keys, click));
  // A series that was turned off in the legend stays off on paper, and in the other theme.
  if (earlier) settings.data.datasets.forEach((series, place) => (series.hidden = !earlier.isDatasetVisible(place)));
  earlier?.destroy();
  charts.set(canvas, new Chart(canvas, settings));
}

async function drawNew() {
  for (const [canvas, chart] of charts) {
    if (canvas.isConnected) continue;
    chart.destroy();
    charts.delete(canvas);
  }
  const undrawn = () => [...document.querySelectorAll("canvas[data-chart]")].filter((canvas) => !charts.has(canvas));
  if (!undrawn().length) return;
  // Labels are measured once, so their font must be there first.
  await Promise.all([import(library), document.fonts.ready]);
  undrawn().forEach(draw);
}

function redraw() {
  [...charts.keys()].forEach(draw);
}

on("click", "[data-drill]", (event, figure) => openRecords(figure, figure.dataset.drill, event));

new MutationObserver(drawNew).observe(document.body, { childList: true, subtree: true });
drawNew();

const root = document.documentElement;
new MutationObserver(redraw).observe(root, { attributeFilter: ["data-theme"] });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

// Paper is white, and a canvas does not follow the print styles by itself.
let themeOnScreen;
addEventListener("beforeprint", () => {
  themeOnScreen = root.dataset.theme;
  root.dataset.theme = "light";
  redraw();
  splitWideTables();
});
addEventListener("afterprint", () => {
  root.dataset.theme = themeOnScreen;
  joinWideTables();
});
matchMedia("print").addEventListener("change", redraw);
