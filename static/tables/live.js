// Hears that the table changed. A hidden tab catches up when it is next shown.
import { openRecordId, reviewOpenRecord } from "./open_record.js";
import { grid, inSight, isRuled, refresh, scroller } from "./rows.js";

const LONGEST_WAIT_MS = 30000;
const PAGES_IN_SIGHT = 4;
let wait = 1000;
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
  if (!isRuled || socket.readyState !== WebSocket.OPEN) return;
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

/** A refused handshake looks like an outage, so the page itself is asked. Reloading it shows why it is closed. */
async function leaveIfShutOut() {
  const response = await fetch(grid.dataset.url, { method: "HEAD", redirect: "manual" }).catch(() => null);
  if (response?.type === "opaqueredirect" || [403, 404].includes(response?.status)) location.reload();
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws${grid.dataset.url}`);
  watched = null;
  socket.addEventListener("open", watch);
  socket.addEventListener("message", () => {
    grid.dataset.live = "";
    wait = 1000;
    isBehind = true;
    catchUp();
  });
  socket.addEventListener("close", () => {
    delete grid.dataset.live;
    leaveIfShutOut();
    setTimeout(connect, wait);
    wait = Math.min(wait * 2, LONGEST_WAIT_MS);
  });
}

document.addEventListener("visibilitychange", catchUp);
document.addEventListener("htmx:afterSettle", watch);
grid.addEventListener("rows-changed", watch);
scroller.addEventListener("scrollend", watch);
connect();
