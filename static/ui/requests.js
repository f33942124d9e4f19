// What happens around every request: the CSRF token going out, and failures coming back.
import { choose } from "./conflicts.js";
import { showRefusal } from "./forms.js";
import { toast } from "./toasts.js";

const { csrf, offline, failed } = document.body.dataset;

let offlineToast;

function showOffline() {
  offlineToast?.remove();
  offlineToast = toast(offline, "error");
}

/** fetch() as htmx would send it. A failure is shown to the person, or given to `refused`, and the result is then null. */
export async function request(url, { source, headers, refused, ...options } = {}) {
  const fail = (message) => (refused ? refused({ message }) : message === offline ? showOffline() : toast(message, "error"));
  if (options.method === "POST") offlineToast?.remove();
  let response;
  try {
    response = await fetch(url, { ...options, headers: { "X-CSRFToken": csrf, "HX-Request": "true", ...headers } });
  } catch (error) {
    if (error.name !== "AbortError") fail(offline);
    return null;
  }
  if (response.headers.has("HX-Redirect")) location.assign(response.headers.get("HX-Redirect"));
  else if (response.ok) return response;
  else if (!response.headers.has("X-Refusal")) fail(failed);
  else {
    const choices = await settle(await response.json(), source, refused);
    if (choices) return request(url, { source, headers, refused, ...options, body: new URLSearchParams([...options.body, ...choices]) });
  }
  return null;
}

/** Shows a refusal. For one that the person can settle by choosing, resolves to their choices. */
async function settle(refusal, source, refused = showRefusal) {
  if (refusal.conflicts) return choose(refusal.conflicts);
  refused(refusal, source);
  return null;
}

// A choice holds for the sending that it was made for, and for the further questions that this one leads to.
const chosen = new WeakMap();

// A form keeps its key until it is known to have gone through, so that the server can tell a second sending.
const keys = new WeakMap();

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function keyOf(form) {
  if (!keys.has(form)) keys.set(form, newKey());
  return keys.get(form);
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = csrf;
  if (detail.elt.matches("form:not(:has([data-repeatable]))")) detail.headers["Idempotency-Key"] = keyOf(detail.elt);
  for (const [name, value] of chosen.get(detail.elt) ?? []) detail.parameters[name] = value;
});

document.addEventListener("htmx:afterRequest", async ({ detail: { xhr, elt } }) => {
  const earlier = chosen.get(elt) ?? [];
  chosen.delete(elt);
  if ((xhr?.status >= 200 && xhr.status < 300) || xhr?.getResponseHeader("X-Refusal") === "already_sent") keys.delete(elt);
  if (!xhr || xhr.status < 400) return;
  if (!xhr.getResponseHeader("X-Refusal")) return toast(failed, "error");
  const choices = await settle(JSON.parse(xhr.responseText), elt);
  if (!choices) return;
  chosen.set(elt, [...earlier, ...choices]);
  htmx.trigger(elt, elt.matches("form") ? "submit" : "click");
});

document.addEventListener("htmx:sendError", showOffline);
// It would otherwise stand beside the answer to the next try.
document.addEventListener("htmx:beforeSend", ({ detail }) => detail.requestConfig.verb === "post" && offlineToast?.remove());

// htmx counts a response as a failure only if it also logs it to the console, which a refusal does not deserve.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.getResponseHeader("X-Refusal")) detail.isError = false;
});
