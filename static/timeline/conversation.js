// <room-conversation>: the room's conversation, or with data-record a record's comments, kept up to date.
import { parsed } from "../ui/dom.js";
import { answerTo, isShutOut, UNASKED } from "../ui/fetching.js";
import { follow } from "../ui/following.js";
import { Box } from "./box.js";
import { merge, noteSources } from "./lines.js";
import { ANSWER_WITHIN_MS } from "./outbox.js";
import { Seen } from "./seen.js";

const NEAR_END_PX = 60;
const LONGEST_TAIL = 100;
const AGAIN_MS = 2000;

class RoomConversation extends HTMLElement {
  refreshing = Promise.resolve();
  sticksToEnd = true;

  connectedCallback() {
    const { signal } = (this.connection = new AbortController());
    this.list = this.querySelector(".talk-lines");
    this.scroller = this.querySelector(":scope > .scroll");
    this.start = this.list.dataset.start;
    noteSources(this.list);
    const form = this.querySelector(".talk-box");
    this.box = form && new Box(this, form);
    if (this.scroller) this.takePlace();
    this.seen = new Seen(this, this.list, signal);
    this.addEventListener("click", (event) => this.clicked(event), { signal });
    document.addEventListener("conversation-changed", () => this.refresh(), { signal });
    // A closed dialog keeps its content, which must not keep a socket.
    this.closest("dialog")?.addEventListener("close", () => this.remove(), { signal });
    const { url, record } = this.dataset;
    const notice = this.scroller && document.getElementById("reconnecting");
    let wasOut = false;
    follow(this, record ? `${url}?only=messages` : url, {
      opened: () => {
        if (wasOut) this.box?.outbox.flush();
        if (notice) notice.hidden = true;
      },
      changed: (message) => this.showCards(message) || this.refresh(UNASKED),
      closed: () => {
        wasOut = true;
        if (notice) notice.hidden = false;
      },
      signal,
    });
  }

  disconnectedCallback() {
    this.connection.abort();
  }

  message(id) {
    return id ? this.querySelector(`#message-${id}`) : null;
  }

  takePlace() {
    const { scroller } = this;
    const opened = this.message(this.dataset.opened);
    this.markNew();
    if (opened && "linked" in this.dataset) this.pointAt(opened);
    else if (opened) opened.scrollIntoView({ block: "start" });
    else scroller.scrollTop = scroller.scrollHeight;
    let top = Infinity;
    const scrolled = () => {
      // Content that grows moves the end away too, but only the person scrolls up.
      const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX;
      if (isAtEnd || scroller.scrollTop < top) this.sticksToEnd = isAtEnd && !this.hasLater;
      top = scroller.scrollTop;
      this.querySelector("[data-latest]").hidden = this.sticksToEnd;
    };
    scrolled();
    scroller.addEventListener("scroll", scrolled);
    const resizes = new ResizeObserver(() => (this.sticksToEnd ? (scroller.scrollTop = scroller.scrollHeight) : scrolled()));
    for (const each of [scroller, scroller.firstElementChild]) resizes.observe(each);
  }

  get hasLater() {
    return Boolean(this.querySelector("#talk-later"));
  }

  /** The line stays above the first message that was unread on opening, though it is read by now. */
  markNew() {
    this.message(this.dataset.firstNew)?.setAttribute("data-new", this.dataset.new);
  }

  pointAt(message) {
    this.querySelector(".pointed")?.classList.remove("pointed");
    message.classList.add("pointed");
    message.scrollIntoView({ block: "center" });
  }

  clicked(event) {
    const control = event.target.closest("button, a");
    if (!control) return;
    const { start, goTo } = control.dataset;
    if (control.matches("[data-reply]")) this.box.answer(control.closest("[data-message]"));
    else if (control.matches("[data-latest]")) this.goToLatest();
    else if (control.matches("[data-unfold]")) this.sticksToEnd = false;
    else if (start) {
      [this.start, this.sticksToEnd] = [start, false];
      this.refresh();
    } else if (this.message(goTo)) {
      event.preventDefault();
      this.pointAt(this.message(goTo));
    }
  }

  goToLatest() {
    if (this.hasLater) {
      this.start = "";
      this.refresh();
    }
    this.sticksToEnd = true;
    if (this.scroller) this.scroller.scrollTop = this.scroller.scrollHeight;
  }

  /** Shows the cards that the socket sent for below the last message. Gives false if the lines must be fetched. */
  showCards({ after, drawn }) {
    if (!drawn || this.next || this.isLoading) return false;
    if (this.hasLater) return true;
    const lines = [...this.list.children];
    const last = lines.findLastIndex((line) => line.dataset.message);
    if ((lines[last]?.dataset.message ?? null) !== after) return false;
    this.keepingPlace(() => merge(this.list, parsed(drawn).firstElementChild, last + 1));
    return true;
  }

  /** Resolves once the page shows all that was so when it was called. Calls made during a fetch share the next. */
  refresh(headers) {
    this.next ??= this.refreshing.then(() => {
      [this.next, this.isLoading] = [null, true];
      return (this.refreshing = this.load(headers).catch(reportError).finally(() => (this.isLoading = false)));
    });
    return this.next;
  }

  async load(headers) {
    const { list, dataset } = this;
    if (this.sticksToEnd && list.querySelectorAll("[data-message]").length > LONGEST_TAIL) this.start = "";
    const start = this.start;
    const html = await this.fetchLines(`${dataset.url}/lines?start=${start}&${dataset.record ?? ""}`, headers);
    if (!html || start !== this.start) return;
    const fresh = parsed(html).firstElementChild;
    this.keepingPlace(() => merge(list, fresh));
    Object.assign(list.dataset, fresh.dataset);
    for (const sent of this.querySelectorAll("[data-becomes]")) if (this.message(sent.dataset.becomes)) sent.remove();
    this.start = list.dataset.start;
    this.markNew();
    this.seen.watch();
    document.dispatchEvent(new Event("counts-changed"));
  }

  /** The socket tells of a change only once, so a fetch that fails is repeated. Someone who is shut out gets null. */
  async fetchLines(address, headers) {
    while (this.isConnected) {
      const answer = await answerTo(address, { headers, signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
      if (isShutOut(answer)) break;
      if (answer.status === 200 && answer.text) return answer.text;
      await new Promise((resolve) => setTimeout(resolve, AGAIN_MS));
    }
    return null;
  }

  /** What the person is reading stays where it is, whatever comes or goes above it. */
  keepingPlace(change) {
    const { scroller } = this;
    if (!scroller || this.sticksToEnd) return change();
    const edge = scroller.getBoundingClientRect().top;
    const tops = [...this.list.querySelectorAll(":scope > :is(.talk-message, .talk-card)")].map((line) => [line, line.getBoundingClientRect().top]);
    change();
    const [line, top] = tops.find(([each, was]) => was >= edge && each.isConnected) ?? [];
    if (line) scroller.scrollTop += line.getBoundingClientRect().top - top;
  }
}

customElements.define("room-conversation", RoomConversation);
