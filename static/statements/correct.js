// Marks the focused row on the page, and counts the difference down as amounts are typed.
const form = document.querySelector("#corrections");
const rows = [...form.querySelectorAll("tr[data-saved]")];
const field = (row, name) => row.querySelector(`[name$="-${name}"]`);
const format = new Intl.NumberFormat("en-AU", { minimumFractionDigits: 2 });

function typedCents(row) {
  const amount = Number(field(row, "amount").value.replace(/[$,\s]/g, ""));
  return field(row, "remove").checked || Number.isNaN(amount) ? 0 : Math.round(amount * 100);
}

function showDifferences() {
  for (const output of form.querySelectorAll("output")) {
    const own = rows.filter((row) => (field(row, "account")?.value ?? row.dataset.account) === output.dataset.account);
    const cents = own.reduce((left, row) => left - typedCents(row) + Number(row.dataset.saved), Number(output.dataset.cents));
    output.value = cents ? format.format(cents / 100) : "0.00, so it ties";
  }
}

form.addEventListener("input", showDifferences);
form.addEventListener("focusin", ({ target }) => {
  const box = target.closest("tr")?.dataset.box.split(" ") ?? [];
  ["x", "y", "width", "height"].forEach((name, at) => document.querySelector("#mark").setAttribute(name, box[at] || 0));
});
form.addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const at = rows.indexOf(event.target.closest("tr"));
  if (!step || at < 0 || !event.target.matches("[type=text], [type=checkbox]")) return;
  event.preventDefault();
  rows[at + step]?.querySelector(`[name$="-${event.target.name.split("-").at(-1)}"]`).focus();
});

showDifferences();
field(form.querySelector("tr:has(.is-invalid)") ?? form.querySelector("[data-doubtful]") ?? rows[0], "amount").focus();
