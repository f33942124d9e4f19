// The tab-separated text that spreadsheets put on the clipboard.

// Quotes only wrap a cell when they close at its end. Spreadsheets leave other quotes as they are.
const FIELD = /(?:"([^"]*(?:""[^"]*)*)"(?=[\t\n]|$)|([^\t\n]*))([\t\n]|$)/y;

/** Rows of equal length. */
export function parseRows(text) {
  const source = text.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  const rows = [[]];
  FIELD.lastIndex = 0;
  for (let end = "\t"; end; ) {
    const [, quoted, plain, next] = FIELD.exec(source);
    rows.at(-1).push(plain ?? quoted.replaceAll('""', '"'));
    if (next === "\n") rows.push([]);
    end = next;
  }
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  return rows.map((row) => row.concat(Array(width - row.length).fill("")));
}

export const quote = (text) => `"${text.replaceAll('"', '""')}"`;

export function formatRows(rows) {
  const lines = rows.map((row) => row.map((text) => (/^"|[\t\n\r]/.test(text) ? quote(text) : text)).join("\t"));
  // One line break at the end is not a row, so an empty last row needs its own.
  return lines.join("\n") + (lines.at(-1) ? "" : "\n");
}
