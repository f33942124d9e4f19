// A form is sent once, so that a double click does not add two rows.
let isSent = false;

document.addEventListener("submit", (event) => {
  if (isSent) event.preventDefault();
  isSent = true;
});
for (const type of ["pageshow", "input"]) addEventListener(type, () => (isSent = false));
