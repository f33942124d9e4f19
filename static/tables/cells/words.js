// The grid's messages, which the page holds in the reader's language.
import { toast } from "../../ui/toasts.js";

const { dataset } = document.getElementById("grid-words");

export const words = (name, values = {}) => dataset[name].replace(/\{(\w+)\}/g, (_match, key) => values[key].toLocaleString());

/** Shows an error once, however many keys run into it. */
export function complain(message) {
  if (!document.getElementById("toasts").textContent.includes(message)) toast(message, "error");
}

/** The toast that a response asks for. */
export const messageIn = (header) => JSON.parse(header ?? "{}").toast?.message ?? "";
