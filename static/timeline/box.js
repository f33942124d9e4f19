// The message box. Its text, its files and what it replies to are kept until they are sent.
import { isComposing } from "../ui/dom.js";
import { jsonIn } from "../ui/fetching.js";
import { request } from "../ui/requests.js";
import { toast } from "../ui/toasts.js";
import { closeMentions } from "./mentions.js";
import { Outbox, recall, remember } from "./outbox.js";

const QUOTED_CHARACTERS = 200;

export class Box {
  /** The chip of each attached file, with the file once it is uploaded. */
  files = new Map();
  uploads = new Set();
  reply = null;

  constructor(conversation, form) {
    Object.assign(this, { conversation, form });
    this.text = form.querySelector("textarea");
    this.label = this.text.placeholder;
    this.restore(recall(form.dataset.store, { text: "", files: [] }));
    this.outbox = new Outbox(conversation, form, {
      posted: (answer) => this.posted(answer),
      takenBack: (draft) => this.restore(draft),
    });
    this.listen();
  }

  listen() {
    const { form, text, conversation } = this;
    const chooser = form.querySelector("[type=file]");
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.send();
    });
    text.addEventListener("input", () => this.save());
    text.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && !event.defaultPrevented && !isComposing(event)) this.replyTo(null);
    });
    form.querySelector("[data-stop-replying]").addEventListener("click", () => this.replyTo(null));
    form.querySelector("[data-choose-files]").addEventListener("click", () => chooser.click());
    chooser.addEventListener("change", () => {
      this.attach([...chooser.files]);
      chooser.value = "";
    });
    // Cells that were copied from a spreadsheet come as text and as a picture of them.
    text.addEventListener("paste", ({ clipboardData: data }) => data.types.includes("text/plain") || this.attach([...data.files]));
    for (const type of ["dragover", "drop"]) {
      conversation.addEventListener(type, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        if (type === "drop") this.attach([...event.dataTransfer.files]);
      });
    }
  }

  get draft() {
    return { text: this.text.value, reply: this.reply, files: [...this.files.values()].filter(Boolean) };
  }

  save() {
    remember(this.form.dataset.store, this.draft);
  }

  restore({ text, reply, files }) {
    this.text.value = [text, this.text.value].filter(Boolean).join("\n");
    for (const file of files) this.files.set(this.chip(file.name), file);
    this.replyTo(reply ?? this.reply);
  }

  answer(message) {
    const words = (message.querySelector(".talk-text, .talk-file")?.textContent ?? "").slice(0, QUOTED_CHARACTERS);
    const { message: id, record } = message.dataset;
    this.replyTo({ id, record, quote: `${message.querySelector("[data-author]").textContent}: ${words}` });
    this.text.focus();
  }

  replyTo(reply) {
    this.reply = reply;
    this.note("[data-replying]", reply?.quote);
    this.showAudience(reply?.record);
    this.save();
  }

  /** In the team chat, a reply to a comment goes to the readers of its record and not to the whole room. */
  showAudience(record) {
    const { form, text } = this;
    form.querySelector("[data-commenting]").hidden = !record;
    form.querySelector(".talk-people").dataset.record = record ?? this.conversation.dataset.record ?? "";
    text.placeholder = text.ariaLabel = record ? text.dataset.commentLabel : this.label;
  }

  note(selector, text) {
    const line = this.form.querySelector(selector);
    line.hidden = !text;
    line.querySelector("span").textContent = text ?? "";
  }

  chip(name) {
    const chip = this.form.querySelector("[data-file]").content.firstElementChild.cloneNode(true);
    chip.querySelector("[data-name]").textContent = name;
    chip.querySelector("button").addEventListener("click", () => this.detach(chip));
    this.form.querySelector("[data-files]").append(chip);
    return chip;
  }

  detach(chip) {
    chip.remove();
    this.files.delete(chip);
    this.save();
  }

  attach(files) {
    const { mostFiles, mostMegabytes, tooMany, tooLarge } = this.form.dataset;
    for (const file of files) {
      if (this.files.size >= mostFiles) return toast(tooMany, "error");
      if (file.size > mostMegabytes * 2 ** 20) toast(`${file.name}: ${tooLarge}`, "error");
      else {
        const upload = this.upload(file).finally(() => this.uploads.delete(upload));
        this.uploads.add(upload);
      }
    }
    this.text.focus();
  }

  async upload(file) {
    const [chip, body] = [this.chip(file.name), new FormData()];
    chip.classList.add("uploading");
    this.files.set(chip, null);
    body.append("file", file);
    const answer = await request(`${this.conversation.dataset.url}/upload`, { method: "POST", body });
    const stored = jsonIn(answer);
    chip.classList.remove("uploading");
    if (!stored) this.detach(chip);
    else if (this.files.has(chip)) this.files.set(chip, stored);
    this.save();
    return Boolean(stored);
  }

  /** It waits for its files, and stays in the box if one of them fails. */
  async send() {
    while (this.uploads.size) if (!(await Promise.all(this.uploads)).every(Boolean)) return;
    const { draft } = this;
    if (!draft.text.trim() && !draft.files.length) return;
    this.outbox.add(draft);
    this.text.value = "";
    for (const chip of this.files.keys()) this.detach(chip);
    this.replyTo(null);
    this.note("[data-warning]", "");
    closeMentions(this.text);
    this.text.focus();
    this.conversation.goToLatest();
  }

  posted({ warning }) {
    if (warning) this.note("[data-warning]", warning);
    return this.conversation.refresh();
  }
}
