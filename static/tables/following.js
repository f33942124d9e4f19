// Keeps open the socket that tells a page of changes.
const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 30000;

/** A refused handshake looks like an outage, so the page itself is asked. Reloading it shows why it is closed. */
async function leaveIfShutOut(address) {
  const response = await fetch(address, { method: "HEAD", redirect: "manual" }).catch(() => null);
  if (response?.type === "opaqueredirect" || [403, 404].includes(response?.status)) location.reload();
}

/** `address` is the page's own, and `element` has data-live while the socket is heard. */
export function follow(element, address, { opened, changed, closed }) {
  let wait = FIRST_WAIT_MS;
  function connect() {
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws${address}`);
    socket.addEventListener("open", () => opened(socket));
    socket.addEventListener("message", ({ data }) => {
      element.dataset.live = "";
      wait = FIRST_WAIT_MS;
      changed(data);
    });
    socket.addEventListener("close", () => {
      delete element.dataset.live;
      closed?.();
      leaveIfShutOut(address);
      setTimeout(connect, wait);
      wait = Math.min(wait * 2, LONGEST_WAIT_MS);
    });
  }
  connect();
}
