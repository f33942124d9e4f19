// Ticking every record that a form could offer, or none.
import { on } from "../ui/dom.js";

on("click", "[data-tick]", (_event, button) => {
  const list = button.closest("fieldset");
  for (const box of list.querySelectorAll("[type=checkbox]")) box.checked = button.dataset.tick === "all";
  list.dispatchEvent(new Event("input", { bubbles: true }));
});
