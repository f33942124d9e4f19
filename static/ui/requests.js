// What happens around every request: the CSRF token going out, and failures coming back.
import { showRefusal } from "./forms.js";
import { toast } from "./toasts.js";

const { csrf, offline, failed } = document.body.dataset;

/** fetch() as htmx would send it. A refusal is shown to the person, and the result is then null. */
export async function request(url, { source, headers, ...options } = {}) {
  let response;
  try {
    response = await fetch(url, { ...options, headers: { "X-CSRFToken": csrf, "HX-Request": "true", ...headers } });
  } catch (error) {
    if (error.name !== "AbortError") toast(offline, "error");
    return null;
  }
  if (response.headers.has("HX-Redirect")) location.assign(response.headers.get("HX-Redirect"));
  else if (response.ok) return response;
  else if (response.headers.has("X-Refusal")) showRefusal(await response.json(), source);
  else toast(failed, "error");
  return null;
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = csrf;
});

document.addEventListener("htmx:afterRequest", ({ detail: { xhr, elt } }) => {
  if (!xhr || xhr.status < 400) return;
  if (xhr.getResponseHeader("X-Refusal")) showRefusal(JSON.parse(xhr.responseText), elt);
  else toast(failed, "error");
});

document.addEventListener("htmx:sendError", () => toast(offline, "error"));

// htmx would queue a second submit behind the first, so a double click would act twice.
document.addEventListener("htmx:confirm", (event) => {
  const { elt, verb } = event.detail;
  if (verb !== "get" && !elt.hasAttribute("hx-sync") && elt.classList.contains("htmx-request")) event.preventDefault();
});

// htmx counts a response as a failure only if it also logs it to the console, which a refusal does not deserve.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.getResponseHeader("X-Refusal")) detail.isError = false;
});
