// <button data-menu> opens the <div class="menu" popover> that follows it.
import { neighbour, on, placeNear } from "./dom.js";

on("click", "[data-menu]", (event, button) => {
  const menu = button.nextElementSibling;
  // Naming the button as the opener stops this click from both dismissing and reopening the menu.
  button.popoverTargetElement = menu;
  event.preventDefault();
  if (!menu.togglePopover()) return;
  placeNear(menu, button);
  const first = menu.querySelector("input:not([type=hidden]), select, .menu-item");
  if (event.detail === 0 || !first?.matches(".menu-item")) first?.focus();
});

on("click", ".menu[popover] .menu-item", (_event, item) => item.closest(".menu").hidePopover());

document.addEventListener("keydown", (event) => {
  const menu = document.querySelector("[data-menu] + .menu:popover-open");
  if (!menu || !["ArrowDown", "ArrowUp"].includes(event.key) || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  neighbour([...menu.querySelectorAll(".menu-item")], document.activeElement, event.key)?.focus();
});
