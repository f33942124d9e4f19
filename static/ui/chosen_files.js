// A file is often corrected in another program while it is still chosen on a page.
import { on } from "./dom.js";

// For the same path a browser fires `cancel` and not `change`, though it has read the file afresh.
const known = new WeakMap();
on("change", "[type=file]", (_event, input) => known.set(input, input.files[0]), true);
on("cancel", "[type=file]", (_event, input) => {
  if (input.files[0] && input.files[0] !== known.get(input)) input.dispatchEvent(new Event("change", { bubbles: true }));
});

/** A browser refuses to send a file that has changed since it was chosen, and reports that as a lost connection. */
export async function hasChangedFile(form) {
  const files = [...(form?.querySelectorAll("[type=file]") ?? [])].flatMap((input) => [...input.files]);
  const reads = await Promise.allSettled(files.map((file) => file.slice(0, 1).arrayBuffer()));
  return reads.some(({ status }) => status === "rejected");
}
