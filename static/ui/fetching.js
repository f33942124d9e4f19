// Asking the server without telling the person of a failure. `request` in requests.js tells them.

/** The headers of a fetch that nobody asked for, which waits apart from people's own requests. */
export const UNASKED = { "X-Unasked": "true" };

/** Signing in again in another tab changes the token, so it is read afresh. The server checks that the person is the same. */
export function credentials() {
  const { csrf, user } = document.body.dataset;
  return { "X-CSRFToken": document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? csrf, "X-Page-User": user };
}

/**
 * fetch() as htmx would send it. Resolves to the whole answer, as `{ status, ok, headers, text }`.
 * The status is 0 if the connection broke at any point, or the request was dropped.
 */
export async function answerTo(url, { headers, ...options } = {}) {
  try {
    const usual = { ...credentials(), "HX-Request": "true", "HX-Current-URL": location.href };
    const response = await fetch(url, { ...options, headers: { ...usual, ...headers } });
    return { status: response.status, ok: response.ok, headers: response.headers, text: await response.text() };
  } catch {
    return { status: 0, ok: false, headers: new Headers(), text: "" };
  }
}

/** The JSON of an answer, or null if there is no answer or something on the way has damaged it. */
export function jsonIn(answer) {
  try {
    return JSON.parse(answer?.text);
  } catch {
    return null;
  }
}

/** Whether the person is signed out, or may no longer see what was asked for. */
export const isShutOut = ({ status, headers }) => headers.has("HX-Redirect") || [401, 403, 404].includes(status);

/** The message of the toast that an HX-Trigger header asks for. */
export const messageIn = (header) => JSON.parse(header ?? "{}").toast?.message ?? "";
