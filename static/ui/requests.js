// What happens around every request: the CSRF token going out, and failures coming back.
import { hasChangedFile } from "./chosen_files.js";
import { choose } from "./conflicts.js";
import { answerTo, credentials } from "./fetching.js";
import { showRefusal } from "./forms.js";
import { staysToSignIn } from "./signed_out.js";
import { toast } from "./toasts.js";

const { offline, failed, fileChanged } = document.body.dataset;

let offlineToast;

function showOffline(message = offline) {
  offlineToast = toast(message, "error");
}

/** As `answerTo`, but a failure is shown to the person, or given to `refused`, and the result is then null. */
export async function request(url, { refused, ...options } = {}) {
  const fail = (message) => (refused ? refused({ message }) : message === offline ? showOffline() : toast(message, "error"));
  if (options.method === "POST") offlineToast?.remove();
  const answer = await answerTo(url, options);
  const next = answer.headers.get("HX-Redirect");
  // A caller that takes its own refusals still has what it was sending.
  if (next && !staysToSignIn(answer.status, next, Boolean(refused))) location.assign(next);
  else if (answer.ok) return answer;
  else if (answer.headers.has("X-Refusal")) {
    const refusal = JSON.parse(answer.text);
    const choices = refusal.conflicts && (await choose(refusal.conflicts));
    if (choices) return request(url, { ...options, refused, body: new URLSearchParams([...options.body, ...choices]) });
    if (!refusal.conflicts) (refused ?? showRefusal)(refusal);
  } else if (options.signal?.reason?.name !== "AbortError") fail(answer.status ? failed : offline);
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
  Object.assign(detail.headers, credentials());
  if (detail.elt.matches("form:not(:has([data-repeatable]))")) detail.headers["Idempotency-Key"] = keyOf(detail.elt);
  for (const [name, value] of chosen.get(detail.elt) ?? []) detail.parameters[name] = value;
});

// Django reads this field before the header, and signing in in another tab outdates it.
function renewToken({ target: form }) {
  const field = form.elements.csrfmiddlewaretoken;
  if (field) field.value = credentials()["X-CSRFToken"];
}

document.addEventListener("submit", renewToken, true);

async function answered(xhr, source) {
  const [earlier, code] = [chosen.get(source) ?? [], xhr.getResponseHeader("X-Refusal")];
  chosen.delete(source);
  if (!xhr.status) return showOffline((await hasChangedFile(source.closest("form"))) ? fileChanged : offline);
  if (xhr.status < 300 || code === "already_sent") keys.delete(source);
  if (xhr.status < 400) return;
  if (!code) return toast(failed, "error");
  const refusal = JSON.parse(xhr.responseText);
  if (!refusal.conflicts || !source.isConnected) return showRefusal(refusal, source);
  const choices = await choose(refusal.conflicts);
  if (!choices) return;
  chosen.set(source, [...earlier, ...choices]);
  htmx.trigger(source, source.matches("form") ? "submit" : "click");
}

// htmx's own events start at the element that asked, so they are not heard once it has left the page.
document.addEventListener("htmx:beforeSend", ({ detail: { xhr, elt, requestConfig } }) => {
  const isPost = requestConfig.verb === "post";
  // It would otherwise stand beside the answer to this try.
  if (isPost) offlineToast?.remove();
  for (const type of ["load", "error", "timeout"]) xhr.addEventListener(type, () => (isPost || elt.isConnected) && answered(xhr, elt));
});
