// The pages on which a command is published.
import { on } from "../ui/dom.js";

on("click", "[data-tick]", (_event, button) => {
  const list = button.closest("fieldset");
  for (const box of list.querySelectorAll("[type=checkbox]")) box.checked = button.dataset.tick === "all";
  list.dispatchEvent(new Event("input", { bubbles: true }));
});

// On a phone this tab is past the edge of the screen.
document.querySelector(".tabs > [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
