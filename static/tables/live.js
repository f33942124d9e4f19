// Hears that the table changed. A hidden tab catches up when it is next shown.
import { follow } from "./following.js";
import { openRecordId, reviewOpenRecord } from "./open_record.js";
import { grid, inSight, isRuled, refresh, scroller } from "./rows.js";

const PAGES_IN_SIGHT = 4;
let isBehind = false;
let socket;
let watched;

async function catchUp() {
  if (document.hidden || !isBehind) return;
  isBehind = false;
  await refresh();
  if (isRuled) reviewOpenRecord();
}

/** Someone whom rules bind hears only of changes to what is in sight, so the server must know what that is. */
function watch() {
  if (!isRuled || socket?.readyState !== WebSocket.OPEN) return;
  const bodies = [...grid.tBodies].filter((body) => inSight(body) || !body.rows.length).slice(0, PAGES_IN_SIGHT);
  const record = openRecordId();
  const place = JSON.stringify([location.search, bodies.map((body) => body.dataset.cursor), record]);
  if (place === watched) return;
  watched = place;
  const given = new URLSearchParams(location.search);
  const query = Object.fromEntries([...given.keys()].map((name) => [name, given.getAll(name)]));
  const pages = Object.fromEntries(bodies.map(({ dataset }) => [dataset.cursor, dataset.digest]));
  socket.send(JSON.stringify({ query, pages, record }));
}

function opened(fresh) {
  socket = fresh;
  watched = null;
  watch();
}

function changed() {
  isBehind = true;
  catchUp();
}

document.addEventListener("visibilitychange", catchUp);
document.addEventListener("htmx:afterSettle", watch);
grid.addEventListener("rows-changed", watch);
scroller.addEventListener("scrollend", watch);
follow(grid, grid.dataset.url, { opened, changed });
