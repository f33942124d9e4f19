// Runs a command on the selected rows.
import { openDialog } from "../ui/dialogs.js";
import { on } from "../ui/dom.js";
import { selectedRecords } from "./selection.js";

on("click", "[data-run-on]", (_event, button) => {
  // One more than a command takes is enough to be told the limit, and keeps the address short.
  const record = selectedRecords().slice(0, Number(button.dataset.most) + 1).join();
  openDialog(button.dataset.runOn, { source: button, values: { record } });
});
