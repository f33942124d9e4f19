// Tabs within a page: <button role="tab" aria-controls="panel id"> inside a role="tablist".
import { neighbour, on } from "./dom.js";

function select(chosen) {
  for (const tab of chosen.parentElement.querySelectorAll("[role=tab]")) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
  chosen.focus();
}

on("click", "[role=tab]", (_event, tab) => select(tab));
on("keydown", "[role=tab]", ({ key }, tab) => {
  if (key === "ArrowLeft" || key === "ArrowRight") select(neighbour([...tab.parentElement.children].filter((each) => each.offsetParent), tab, key));
});
