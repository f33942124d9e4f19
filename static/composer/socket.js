const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 10000;
const PING_EVERY_MS = 20000;
const POLICY_VIOLATION = 1008;

/** Listen to a JSON socket, which reconnects by itself. */
export function connect(path, { onFrame, onDrop }) {
  const address = new URL(path, location);
  address.protocol = address.protocol.replace("http", "ws");
  let socket;
  let ready = false;
  let heard = true;
  let retryMs = FIRST_RETRY_MS;

  function drop(forGood) {
    socket.onclose = socket.onmessage = null;
    socket.close();
    ready = false;
    onDrop(forGood);
    if (!forGood) setTimeout(open, retryMs);
    retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
  }

  function open() {
    socket = new WebSocket(address);
    socket.onclose = ({ code }) => drop(code === POLICY_VIOLATION);
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      heard = true;
      onFrame(frame);
      if (frame.event !== "connected") return;
      ready = true;
      retryMs = FIRST_RETRY_MS;
    };
  }

  // A connection that a sleeping laptop or a proxy dropped can stay open on this side.
  setInterval(() => {
    if (!ready) return;
    if (!heard) return drop(false);
    heard = false;
    socket.send(JSON.stringify({ action: "ping" }));
  }, PING_EVERY_MS);

  open();
}
