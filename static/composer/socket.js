const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 10000;
const PING_EVERY_MS = 20000;
const POLICY_VIOLATION = 1008;

/** A JSON socket that reconnects by itself, and holds what is sent meanwhile. */
export function connect(path, { onFrame, onDrop }) {
  const address = new URL(path, location);
  address.protocol = address.protocol.replace("http", "ws");
  const waiting = [];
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
      onFrame(frame, waiting.length > 0);
      if (frame.event !== "connected") return;
      ready = true;
      retryMs = FIRST_RETRY_MS;
      for (const text of waiting.splice(0)) socket.send(text);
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
  return (frame) => (ready ? socket.send(JSON.stringify(frame)) : waiting.push(JSON.stringify(frame)));
}
