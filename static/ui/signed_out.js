// A page whose session has ended leaves for the sign-in page, unless that would lose what was typed into it.
import { holdsTypedText } from "./typed.js";

const dialog = document.getElementById("signed-out");
const link = dialog.querySelector("a");

/** Offers to sign in in another tab, after which this page works again. */
export function offerSignIn(address) {
  link.href = address;
  if (!dialog.open) dialog.showModal();
}

function stayIfTyped(event) {
  const { xhr } = event.detail;
  if (xhr.status !== 401 || !xhr.getResponseHeader("HX-Redirect") || !holdsTypedText()) return;
  event.preventDefault();
  event.stopPropagation();
  offerSignIn(xhr.getResponseHeader("HX-Redirect"));
}

addEventListener("htmx:beforeOnLoad", stayIfTyped, true);
