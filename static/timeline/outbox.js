// Messages on their way, in order. Each keeps its key until the server has answered, so it is posted once.
import { jsonIn } from "../ui/fetching.js";
import { newKey, request } from "../ui/requests.js";
import { countAsUnsent } from "../ui/typed.js";

export const ANSWER_WITHIN_MS = 20000;

export function recall(name, otherwise) {
  return JSON.parse(sessionStorage.getItem(name)) ?? otherwise;
}

export function remember(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    // It is larger than the browser's storage, and stays on the page.
  }
}

export class Outbox {
  /** `posted(answer)` shows a message that has arrived, and `takenBack(draft)` returns one to the box. */
  constructor(conversation, form, { posted, takenBack }) {
    Object.assign(this, { conversation, posted, takenBack });
    this.list = conversation.querySelector(".talk-outbox");
    this.template = form.querySelector("[data-unsent]").content.firstElementChild;
    this.store = `${form.dataset.store} outbox`;
    this.waiting = new Map();
    countAsUnsent(() => conversation.isConnected && this.waiting.size > 0);
    for (const draft of recall(this.store, [])) this.show(draft);
    this.list.addEventListener("click", (event) => this.clicked(event));
    this.flush();
  }

  add(draft) {
    this.show({ ...draft, key: newKey() });
    this.save();
    this.flush();
  }

  show(draft) {
    const element = this.template.cloneNode(true);
    element.querySelector(".talk-text").textContent = [draft.text, ...draft.files.map(({ name }) => name)].filter(Boolean).join("\n");
    this.list.append(element);
    this.waiting.set(element, draft);
  }

  save() {
    remember(this.store, [...this.waiting.values()]);
  }

  forget(element) {
    this.waiting.delete(element);
    this.save();
  }

  clicked({ target }) {
    const element = target.closest(".talk-unsent");
    if (target.closest("[data-resend]")) this.flush();
    else if (target.closest("[data-take-back]")) {
      this.takenBack(this.waiting.get(element));
      this.forget(element);
      element.remove();
    }
  }

  async flush() {
    if (this.isSending) return;
    this.isSending = true;
    for (const element of this.waiting.keys()) element.classList.remove("failed");
    for (const [element, draft] of this.waiting) {
      // When only the answer was lost, asking again settles it.
      const answer = (await this.post(element, draft)) ?? (await this.post(element, draft));
      element.classList.toggle("failed", !answer);
      if (!answer) continue;
      this.forget(element);
      element.dataset.becomes = answer.id;
      this.posted(answer).then(() => element.remove());
    }
    this.isSending = false;
  }

  /** Resolves to the answer, to false if the server refused it, or to nothing if no answer came. */
  async post(element, { key, text, reply, files }) {
    const { url, record } = this.conversation.dataset;
    const fields = [...new URLSearchParams(record), ["key", key], ["text", text], ["reply_to", reply?.id ?? ""]];
    const body = new URLSearchParams([...fields, ...files.map(({ id }) => ["file_id", id])]);
    let reason;
    // Only the server's own refusals come with `fields`.
    const refused = (refusal) => (reason = refusal.fields && refusal.message);
    const answer = await request(`${url}/send`, { method: "POST", body, refused, signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
    element.querySelector("[data-reason]").textContent = reason ?? this.template.querySelector("[data-reason]").textContent;
    return reason ? false : jsonIn(answer);
  }
}
