// The grid's messages, which the page holds in the reader's language.
import { toast } from "../../ui/toasts.js";

const { dataset } = document.getElementById("grid-words");

export const words = (name, values = {}) => dataset[name].replace(/\{(\w+)\}/g, (_match, key) => values[key].toLocaleString());

let lastOutcome = null;

/** Takes the place of the last outcome, so that quick work does not bury the rows under toasts. */
export function tell(outcome) {
  lastOutcome?.remove();
  lastOutcome = toast(outcome);
}

export const complain = (message) => void toast(message, "error");
