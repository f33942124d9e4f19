// Tells the server which unread messages have been on screen, in a tab that is being shown.
import { answerTo } from "../ui/fetching.js";

export class Seen {
  inSight = new Set();
  told = new Set();

  constructor(conversation, list, signal) {
    Object.assign(this, { conversation, list });
    this.observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) this.inSight[isIntersecting ? "add" : "delete"](target.dataset.message);
      this.tell();
    });
    document.addEventListener("visibilitychange", () => this.tell(), { signal });
    signal.addEventListener("abort", () => this.observer.disconnect());
    this.watch();
  }

  watch() {
    this.observer.disconnect();
    this.inSight.clear();
    const unseen = new Set(this.list.dataset.unseen.split(" "));
    for (const line of this.list.children) if (line.dataset.message && unseen.has(line.dataset.message)) this.observer.observe(line);
  }

  async tell() {
    const ids = [...this.inSight].filter((id) => !this.told.has(id));
    if (document.hidden || !ids.length) return;
    for (const id of ids) this.told.add(id);
    const { url, record } = this.conversation.dataset;
    const body = new URLSearchParams([...new URLSearchParams(record), ...ids.map((id) => ["id", id])]);
    const answer = await answerTo(`${url}/seen`, { method: "POST", body, keepalive: true });
    if (answer.ok) document.dispatchEvent(new Event("counts-changed"));
    else for (const id of ids) this.told.delete(id);
  }
}
