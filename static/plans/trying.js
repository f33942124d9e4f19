// A result for other inputs than those on screen would mislead.
import { on } from "../ui/dom.js";

const clear = (_event, form) => form.querySelector(".preview").replaceChildren();

on("input", ".plan-trial", clear);
on("htmx:beforeRequest", ".plan-trial", clear);
on("click", ".plan-trial :is([data-add-item], [data-remove-item])", (event) => clear(event, event.composedPath().find((each) => each.matches?.(".plan-trial"))));
on("htmx:afterSettle", ".plan-trial .preview", (_event, result) => result.scrollIntoView({ block: "nearest" }));
