// Keeps the page from being reloaded or left while it holds something that is not saved.
import { countAsUnsent } from "../../ui/typed.js";
import { grid, reloadIfIdle } from "../rows.js";

const holds = new Set();
countAsUnsent(() => holds.size > 0);

/** Gives the function that lets go again. */
export function holdPage() {
  const release = () => {
    holds.delete(release);
    grid.toggleAttribute("data-saving", holds.size > 0);
    // Later, so that a save which follows can hold it back.
    setTimeout(reloadIfIdle);
  };
  holds.add(release);
  grid.toggleAttribute("data-saving", true);
  return release;
}

addEventListener("beforeunload", (event) => holds.size && event.preventDefault());
