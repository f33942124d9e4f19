// The pages on which a command is published.
import { on } from "../ui/dom.js";

on("click", "[data-tick]", (_event, button) => {
  const list = button.closest("fieldset");
  for (const box of list.querySelectorAll("[type=checkbox]")) box.checked = button.dataset.tick === "all";
  list.dispatchEvent(new Event("input", { bubbles: true }));
});

/** The fields of a list that the form leaves out need no settings. */
function hideFieldsOfListsLeftOut() {
  const leftOut = [...document.querySelectorAll("[name=asks]:not(:checked)")].map((box) => `${box.value}.`);
  for (const part of document.querySelectorAll("[data-input]")) part.hidden = leftOut.some((list) => part.dataset.input.startsWith(list));
}

on("change", "[name=asks]", hideFieldsOfListsLeftOut);
addEventListener("pageshow", hideFieldsOfListsLeftOut);
hideFieldsOfListsLeftOut();

// On a phone this tab is past the edge of the screen.
document.querySelector(".tabs > [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
