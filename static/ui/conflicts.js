// Asking which value to keep, when someone else has changed the same thing.
const dialog = document.getElementById("conflicts");
const form = dialog.querySelector("form");

/** Resolves to the names and values to send along the next time, or to null if the person would rather not save. */
export function choose(html) {
  dialog.querySelector("[data-conflicts]").innerHTML = html;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "save" ? [...new FormData(form)] : null), { once: true });
  });
}
