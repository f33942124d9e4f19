// The sidebar on a phone, and its badges.
import { on, parsed } from "./dom.js";
import { answerTo, UNASKED } from "./fetching.js";

function showSidebar(shown) {
  document.body.classList.toggle("sidebar-open", shown);
  document.querySelector(".sidebar-toggle")?.setAttribute("aria-expanded", shown);
  if (shown) document.querySelector(".sidebar .nav-item").focus();
}

document.querySelector("#sidebar-sections [aria-current]")?.scrollIntoView({ block: "nearest" });
on("click", ".sidebar-toggle", () => showSidebar(true));
on("click", ".sidebar-shade", () => showSidebar(false));

document.addEventListener("keydown", (event) => event.key === "Escape" && showSidebar(false));

const COUNT_EVERY_MS = 60000;
const links = document.getElementById("sidebar-links");
let lastCount = 0;

/** Brings the sidebar's badges up to date. Nobody asked for it, so a failure is not shown. */
async function recount() {
  if (!links || document.hidden) return;
  document.dispatchEvent(new Event("recounting"));
  const count = ++lastCount;
  const answer = await answerTo(links.dataset.url, { headers: UNASKED });
  if (answer.status !== 200 || count !== lastCount) return;
  const fresh = parsed(answer.text);
  for (const link of links.querySelectorAll("a")) {
    link.querySelector(".badge")?.remove();
    link.append(...fresh.querySelectorAll(`[href="${link.getAttribute("href")}"] .badge`));
  }
}

for (const type of ["counts-changed", "visibilitychange"]) document.addEventListener(type, recount);
setInterval(recount, COUNT_EVERY_MS);
