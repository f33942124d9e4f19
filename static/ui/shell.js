// The sidebar on a phone, and the "Jump to" box.
import { highlight, on, steerList } from "./dom.js";

function showSidebar(shown) {
  document.body.classList.toggle("sidebar-open", shown);
  document.querySelector(".sidebar-toggle")?.setAttribute("aria-expanded", shown);
  if (shown) document.querySelector(".sidebar .nav-item").focus();
}

on("click", ".sidebar-toggle", () => showSidebar(true));
on("click", ".sidebar-shade", () => showSidebar(false));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") showSidebar(false);
  const jump = document.getElementById("jump");
  if (jump && event.key === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    jump.click();
  }
});

on("keydown", "#jump-box", (event, box) => steerList(event, box, document.getElementById("jump-results")));
on("htmx:afterSwap", "#jump-results", (_event, list) => {
  highlight(document.getElementById("jump-box"), list, list.querySelector("[role=option]"));
});
