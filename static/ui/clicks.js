// A double click does one thing, whatever comes under the pointer between its halves.
const CONTROL = "button, a[href], [role=option]";
const SENDS = "[hx-post], form[hx-post] button:not([type=button])";
const DOUBLE_CLICK_MS = 600;
const DOUBLE_CLICK_PX = 6;

let lastControl = null;
let isLeaving = false;

/** The last click is kept in the session, because the first half of a double click may load another page. */
function followsASending({ clientX: x, clientY: y }, sends) {
  const last = JSON.parse(sessionStorage.getItem("last-click"));
  sessionStorage.setItem("last-click", JSON.stringify({ x, y, sends, at: Date.now() }));
  return last?.sends && Date.now() - last.at < DOUBLE_CLICK_MS && Math.hypot(x - last.x, y - last.y) < DOUBLE_CLICK_PX;
}

function ignoreSecondHalf(event) {
  // The keyboard and scripts click with a count of 0.
  if (!event.detail) return;
  const control = event.target.closest(CONTROL);
  const sends = Boolean(control?.matches(SENDS));
  // Fingers and some browsers do not count clicks across a change of page, so the time and place count too.
  const isSecond = (followsASending(event, sends) && sends) || event.detail > 1;
  if (control && isSecond && (control !== lastControl || (sends && event.detail > 1))) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else lastControl = control;
}

addEventListener("click", ignoreSecondHalf, true);
for (const type of ["keydown", "input"]) addEventListener(type, () => sessionStorage.removeItem("last-click"), true);

// A form that has been accepted stays on screen until the next page arrives.
document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr } }) => {
  if (xhr.getResponseHeader("HX-Redirect")) isLeaving = true;
});
addEventListener("pageshow", () => (isLeaving = false));
// Someone who is asked about unsaved work may choose to stay.
addEventListener("beforeunload", (event) => setTimeout(() => (isLeaving &&= !event.defaultPrevented)));

// htmx would queue a second sending behind the first.
document.addEventListener("htmx:confirm", (event) => {
  const { elt, verb } = event.detail;
  if (verb === "get" || elt.hasAttribute("hx-sync") || !(isLeaving || elt.classList.contains("htmx-request"))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
});
