// A refused file is often corrected in another program while it is still chosen here.
import { toast } from "../ui/toasts.js";

/** Makes choosing it again count as a change, and says so when it can no longer be read. */
export function followEdits(input) {
  // A browser fires `cancel` for the same path, though it has read the file afresh.
  let known;
  input.addEventListener("change", () => ([known] = input.files));
  input.addEventListener("cancel", () => {
    if (input.files[0] !== known) input.dispatchEvent(new Event("change", { bubbles: true }));
  });

  // It also refuses to send a file that has changed, which looks like a lost connection.
  input.form.addEventListener("htmx:sendError", async (event) => {
    event.stopPropagation();
    try {
      await Promise.all([...input.files].map((file) => file.slice(0, 1).arrayBuffer()));
      document.dispatchEvent(new CustomEvent(event.type, { detail: event.detail }));
    } catch {
      toast(input.dataset.changed, "error");
    }
  });
}
