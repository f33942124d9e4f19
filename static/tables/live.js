// Follows the table's changes. A hidden tab catches up when it is next shown.
import { follow } from "../ui/following.js";
import { openRecordId, reviewOpenRecord } from "./open_record.js";
import { grid, inSight, isRuled, LOOK_AHEAD_PX, scroller, showSent } from "./rows.js";

const PAGES_IN_SIGHT = 4;
let isBehind = false;
let watched;

async function changed(message) {
  isBehind = document.hidden;
  if (isBehind) return;
  await showSent(message);
  if (isRuled) reviewOpenRecord();
}

/** The server sends the rows that are in sight. Someone whom rules bind hears of no other change. */
function watch() {
  const isWatched = (body) => !document.hidden && (inSight(body, LOOK_AHEAD_PX) || !body.rows.length);
  const bodies = [...grid.tBodies].filter(isWatched).slice(0, PAGES_IN_SIGHT);
  const [address, record] = [location.search.slice(1), isRuled ? openRecordId() : null];
  const place = JSON.stringify([address, bodies.map((body) => body.dataset.cursor), record]);
  if (place === watched) return;
  watched = place;
  const pages = Object.fromEntries(bodies.map(({ dataset }) => [dataset.cursor, dataset.digest]));
  send({ address, pages, record });
}

function opened() {
  watched = null;
  watch();
}

document.addEventListener("visibilitychange", () => {
  watch();
  if (isBehind) changed({});
});
document.addEventListener("htmx:afterSettle", watch);
grid.addEventListener("rows-changed", watch);
scroller.addEventListener("scrollend", watch);
const send = follow(grid, grid.dataset.url, { opened, changed });
