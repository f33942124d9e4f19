// Sends a public form without leaving it, so that a refusal loses nothing that was typed or chosen.
// The tab remembers the key that it sent: after a reload or a lost answer, the same sending still counts once.
import { on } from "../ui/dom.js";
import { clearErrors, markFields } from "../ui/forms.js";

const form = document.querySelector("[data-public-form]");
const SENT = `sent:${location.pathname}`;

/** A browser may refuse storage, and the key then lasts as long as the page. */
function storage(method, ...values) {
  try {
    return sessionStorage[method](SENT, ...values);
  } catch {
    return null;
  }
}

const post = (body) => fetch(location.href, { method: "POST", body, headers: { "X-Requested-With": "fetch" } });

function showOutcome(html) {
  const sheet = document.getElementById("sheet");
  sheet.innerHTML = html;
  scrollTo(0, 0);
  sheet.querySelector("[autofocus]").focus();
}

function showProblem({ message, fields }) {
  const isPlaced = markFields(form, fields);
  form.querySelector("[aria-invalid]")?.scrollIntoView({ block: "center" });
  if (isPlaced) return;
  const notice = form.querySelector("[data-problem]");
  notice.querySelector("span").textContent = message;
  notice.hidden = false;
  notice.scrollIntoView({ block: "nearest" });
}

async function send() {
  const body = new FormData(form);
  const bytes = [...body.values()].reduce((total, value) => total + (value.size ?? 0), 0);
  if (bytes > Number(form.dataset.mostBytes)) return showProblem({ message: form.dataset.tooLarge });
  storage("setItem", body.get("key"));
  const response = await post(body);
  if (response.ok) showOutcome(await response.text());
  else showProblem(response.headers.has("X-Refusal") ? await response.json() : { message: form.dataset.lost });
}

on("submit", "[data-public-form]", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  clearErrors(form);
  form.querySelector("[data-problem]").hidden = true;
  await send().catch(() => showProblem({ message: form.dataset.lost }));
  form.ariaBusy = null;
});

on("click", "[data-another]", (event) => {
  // The second click of a double click on Submit can land here.
  if (event.detail > 1) event.preventDefault();
  else storage("removeItem");
});

// Enter starts a new line: on a phone there is no other way to get one.
on("focusin", "[data-enter-sends]", (_event, box) => box.removeAttribute("data-enter-sends"));

const key = form && storage("getItem");
if (key) {
  form.elements.key.value = key;
  const response = await post(new URLSearchParams({ key, check: "1" })).catch(() => null);
  if (response?.status === 200) showOutcome(await response.text());
}
