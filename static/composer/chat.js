// The chat page. The server says what has happened, and the socket only says when to ask it.
import "../workflows/run.js";
import "./cards.js";
import "./sending.js";
import "./spreadsheets.js";
import { on } from "../ui/dom.js";
import { progressFrames } from "./progress.js";
import { connect } from "./socket.js";
import { keepingToEnd, refresh } from "./thread.js";

const reconnecting = document.getElementById("reconnecting");

connect(document.getElementById("chat").dataset.socket, {
  onFrame(frame) {
    if (frame.event === "connected") reconnecting.hidden = true;
    if (["connected", "turn_started", "turn_result", "error"].includes(frame.event)) refresh();
    else keepingToEnd(() => progressFrames[frame.event]?.(frame));
  },
  onDrop(forGood) {
    reconnecting.hidden = forGood;
    refresh();
  },
});

document.body.addEventListener("chat-changed", () => refresh());
document.addEventListener("visibilitychange", () => document.hidden || refresh());
on("htmx:load", ".item:has([data-changed-room])", () => htmx.trigger(document.body, "sidebar-changed"));
