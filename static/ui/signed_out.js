// A page whose session has ended leaves for the sign-in page, unless that would lose what was typed into it.
import { isShutOut } from "./fetching.js";
import { holdsUnsent } from "./typed.js";

const dialog = document.getElementById("signed-out");
const link = dialog.querySelector("a");

const mustStay = (status, isSending) => status === 401 && (isSending || holdsUnsent());

/**
 * If the page must stay, offers to sign in at `address` in another tab, after which it works again, and gives true.
 * `isSending` is for a caller that still has what it was sending.
 */
export function staysToSignIn(status, address, isSending = false) {
  if (!address || !mustStay(status, isSending)) return false;
  link.href = address;
  if (!dialog.open) dialog.showModal();
  return true;
}

/** For the answer to a request that nobody asked for. The reloaded page says why it is closed. Gives true if it reloads. */
export function reloadIfShutOut(answer) {
  const leaves = isShutOut(answer) && !mustStay(answer.status);
  if (leaves) location.reload();
  return leaves;
}

function stayIfTyped(event) {
  const { xhr } = event.detail;
  if (!staysToSignIn(xhr.status, xhr.getResponseHeader("HX-Redirect"))) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("htmx:beforeOnLoad", stayIfTyped, true);
