// Paper does not scroll, so a wide table is printed as several, each with some of its columns.
const PAPER_PX = 680;

/** The places of the columns that fit side by side, after the first `kept`, which every part repeats. */
function bands(widths, kept) {
  const room = PAPER_PX - widths.slice(0, kept).reduce((sum, width) => sum + width, 0);
  const found = [];
  let used = Infinity;
  for (let place = kept; place < widths.length; place += 1) {
    if (used + widths[place] > room) {
      found.push([]);
      used = 0;
    }
    found.at(-1).push(place);
    used += widths[place];
  }
  return found;
}

function withColumns(table, kept, places) {
  const copy = table.cloneNode(true);
  for (const row of copy.rows) {
    // The groups' headings reach down into a second row of headings.
    let start = row.matches("thead tr + tr") ? kept : 0;
    for (const cell of [...row.cells]) {
      const end = start + cell.colSpan;
      const span = start < kept ? cell.colSpan : places.filter((place) => place >= start && place < end).length;
      if (span) cell.colSpan = span;
      else cell.remove();
      start = end;
    }
  }
  return copy;
}

export function splitWideTables() {
  for (const whole of document.querySelectorAll(".figure > .figures:not(.parts)")) {
    const parts = Object.assign(document.createElement("div"), { className: "figures parts" });
    const table = parts.appendChild(whole.querySelector("table").cloneNode(true));
    whole.after(parts);
    const cells = [...table.tBodies[0].rows[0].cells];
    const kept = Math.max(1, cells.filter((cell) => cell.matches("th")).length);
    const found = bands(cells.map((cell) => cell.offsetWidth), kept);
    if (found.length > 1) parts.replaceChildren(...found.map((places) => withColumns(table, kept, places)));
    else parts.remove();
  }
}

export function joinWideTables() {
  for (const parts of document.querySelectorAll(".figures.parts")) parts.remove();
}
