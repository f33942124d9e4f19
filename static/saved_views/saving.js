// The address holds a view's state. This sends it along, and offers to save it once it differs from the saved one.
const changes = document.getElementById("view-changes");
const PASSING = ["view", "month", "more", "record"];

function stateOf(search) {
  const state = new URLSearchParams(search);
  for (const name of PASSING) state.delete(name);
  state.sort();
  return String(state);
}

function compare() {
  if (changes) changes.hidden = stateOf(location.search) === stateOf(changes.dataset.saved);
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt.matches("[data-sends-state]")) detail.path = detail.path.split("?")[0] + location.search;
});
document.addEventListener("state-changed", compare);
document.addEventListener("rows-changed", compare, true);
compare();
