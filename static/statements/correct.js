// Marks the focused row on the page, and counts the difference down as amounts are typed.
const form = document.querySelector("#corrections");
const rows = [...form.querySelectorAll("tr[data-saved]")];
const field = (row, name) => row.querySelector(`[name$="-${name}"]`);
const format = new Intl.NumberFormat("en-AU", { minimumFractionDigits: 2 });

const centsIn = (input) => Math.round(100 * parseFloat(input.value.replace(/[$,\s]/g, "")));
const typedCents = (row) => (field(row, "remove").checked ? 0 : centsIn(field(row, "amount")) || 0);

function showDifferences() {
  for (const account of form.querySelectorAll("fieldset[data-total]")) {
    const own = rows.filter((row) => (field(row, "account")?.value ?? row.dataset.account) === account.dataset.account);
    const total = own.reduce((sum, row) => sum + typedCents(row) - row.dataset.saved, Number(account.dataset.total));
    const [opening, closing] = [...account.querySelectorAll("input")].map(centsIn);
    const cents = closing - opening - total;
    const known = cents ? format.format(cents / 100) : "0.00, so it ties";
    account.querySelector("output").value = Number.isNaN(cents) ? "Needs both balances" : known;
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
(form.querySelector(".is-invalid") ?? field(form.querySelector("[data-doubtful]") ?? rows[0], "amount")).focus();
