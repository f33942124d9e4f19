// Cells as the text that a spreadsheet, or a paste here, reads back as the same value.
import { request } from "../../ui/requests.js";
import { grid } from "../rows.js";
import { placeOf, valuesOf } from "./places.js";
import { quote } from "./tsv.js";

const wholeTexts = new WeakMap();
/** As in an exported CSV file, an apostrophe keeps text from running as a formula. A paste here takes it off. */
const defused = (text) => text.replace(/^(?='*(?:[\t\r\n]|\s*[=+\-@＝＋－＠]))/, "'");

export const isCutShort = (cell) => "long" in cell.dataset && !wholeTexts.has(cell);

/** Resolves to whether the whole text of each cell is now known. */
export async function readWhole(cells) {
  const cut = cells.filter(isCutShort).map((cell) => ({ cell, ...placeOf(cell) }));
  if (!cut.length) return true;
  const body = new URLSearchParams({ range: JSON.stringify({ records: [...new Set(cut.map(({ record }) => record))].map(Number) }) });
  const answer = await request(`${grid.dataset.url}/range/texts`, { method: "POST", body });
  if (!answer) return false;
  const texts = JSON.parse(answer.text);
  for (const { cell, record, column } of cut) wholeTexts.set(cell, texts[record][column]);
  return true;
}

export function textOf(cell) {
  if (cell.matches(".boolean")) return cell.querySelector(".on") ? "TRUE" : "FALSE";
  if (cell.matches(".integer, .decimal")) return valuesOf(cell)[0] ?? "";
  if (!cell.matches(".multi_select, .attachment")) return defused(wholeTexts.get(cell) ?? cell.textContent);
  return defused([...cell.children].map(({ textContent: name }) => (/[,"]/.test(name) ? quote(name) : name)).join(", "));
}

/** For the cell's own column. Two records or people can have one name, so these go by their ids. */
export function exactTextOf(cell) {
  if (!cell.matches("[data-values]:is(.link, .user)")) return textOf(cell);
  return (cell.matches(".link") ? "id:" : "") + valuesOf(cell)[0];
}
