// The sidebar on a phone, and its badges.
import { on } from "./dom.js";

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
  const count = ++lastCount;
  const response = await fetch(links.dataset.url, { headers: { "HX-Request": "true", "X-Unasked": "true" } }).catch(() => null);
  if (response?.status !== 200) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const link of count === lastCount ? links.querySelectorAll("a") : []) {
    link.querySelector(".badge")?.remove();
    link.append(...fresh.querySelectorAll(`[href="${link.getAttribute("href")}"] .badge`));
  }
}

for (const type of ["counts-changed", "visibilitychange"]) document.addEventListener(type, recount);
setInterval(recount, COUNT_EVERY_MS);
