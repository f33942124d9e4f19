// Keeps a rule's choices and its formula in step. The formula is what is saved.
import { on } from "../ui/dom.js";

const NOBODY = "false";
const formula = () => document.getElementById("rule");
const cases = () => [...document.querySelectorAll("#rule-cases [data-condition]")];
const joined = (boxes) => boxes.map((box) => box.dataset.condition).join(" or ");

function choose(who) {
  formula().form.elements.who.value = who;
  document.getElementById("rule-cases").hidden = who !== "some";
}

function readFormula() {
  const rule = formula().value.trim();
  const found = cases().filter((box) => ` or ${rule} or `.includes(` or ${box.dataset.condition} or `));
  for (const box of cases()) box.checked = found.includes(box);
  if (!rule) choose("everyone");
  else choose(rule === NOBODY || joined(found).length === rule.length ? "some" : "formula");
}

const askMeaning = () => htmx.trigger("#rule-meaning", "rule-changed");

on("change", "#rule-choices", () => {
  const who = formula().form.elements.who.value;
  choose(who);
  if (who === "formula") return;
  formula().value = who === "everyone" ? "" : joined(cases().filter((box) => box.checked)) || NOBODY;
  formula().closest(".field").dispatchEvent(new Event("input", { bubbles: true }));
  askMeaning();
});

on("input", "#rule", () => {
  readFormula();
  askMeaning();
});

document.addEventListener("htmx:afterSwap", ({ target }) => target.id === "dialog" && formula() && readFormula());
