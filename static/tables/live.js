// Hears that the table changed. A hidden tab catches up when it is next shown.
import { grid, refresh } from "./rows.js";

const LONGEST_WAIT_MS = 30000;
let wait = 1000;
let isBehind = false;

function catchUp() {
  if (document.hidden || !isBehind) return;
  isBehind = false;
  refresh();
}

function connect() {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws${grid.dataset.url}`);
  socket.addEventListener("message", () => {
    grid.dataset.live = "";
    wait = 1000;
    isBehind = true;
    catchUp();
  });
  socket.addEventListener("close", () => {
    delete grid.dataset.live;
    setTimeout(connect, wait);
    wait = Math.min(wait * 2, LONGEST_WAIT_MS);
  });
}

document.addEventListener("visibilitychange", catchUp);
connect();
