// Keeps open the socket that tells a page of changes.
import { answerTo } from "./fetching.js";
import { reloadIfShutOut } from "./signed_out.js";

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 30000;

/**
 * `address` is the page's own, and `element` has data-live while the socket is heard. `signal` ends it.
 * `changed` gets the message's object, which is empty if the server only says that something changed.
 * Gives the function that sends an object. That does nothing while the socket is away, so `opened` should send it again.
 */
export function follow(element, address, { opened, changed, closed, signal }) {
  let wait = FIRST_WAIT_MS;
  let socket;
  signal?.addEventListener("abort", () => socket.readyState === WebSocket.OPEN && socket.close());
  function connect() {
    if (signal?.aborted) return;
    socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws${address}`);
    socket.addEventListener("open", () => (signal?.aborted ? socket.close() : opened?.()));
    socket.addEventListener("message", ({ data }) => {
      element.dataset.live = "";
      wait = FIRST_WAIT_MS;
      changed(data === "changed" ? {} : JSON.parse(data));
    });
    socket.addEventListener("close", () => {
      delete element.dataset.live;
      if (signal?.aborted) return;
      closed?.();
      // A refused handshake looks like an outage, so the page itself is asked.
      answerTo(address, { method: "HEAD" }).then(reloadIfShutOut);
      setTimeout(connect, wait);
      wait = Math.min(wait * 2, LONGEST_WAIT_MS);
    });
  }
  connect();
  return (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
}
