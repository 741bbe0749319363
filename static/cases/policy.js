// Adds rows to the policy's lists, and writes a rule's formula from the builder's choices.
(() => {
  const form = document.getElementById("policy");

  function addRow(prefix) {
    const total = form.elements[`${prefix}-TOTAL_FORMS`];
    const list = document.getElementById(prefix);
    const blank = document.getElementById(`blank-${prefix}`).innerHTML;
    list.insertAdjacentHTML("beforeend", blank.replaceAll("__prefix__", total.value++));
    return list.lastElementChild;
  }

  function buildRule() {
    const [fact, test, value, action] = ["fact", "test", "value", "action"].map((id) => document.getElementById(`builder-${id}`));
    const typed = value.value.trim();
    const isText = fact.selectedOptions[0].dataset.unit === "text";
    const number = typed.endsWith("%") ? `${typed.slice(0, -1)} / 100` : typed.replace(/^\$/, "");
    const row = addRow("rules");
    row.querySelector("[name$=-then]").value = action.value;
    row.querySelector("[name$=-when]").value = `${fact.value} ${test.value} ${isText ? `"${typed.replaceAll('"', '""')}"` : number}`;
    row.querySelector("[name$=-reason]").focus();
    value.value = "";
    form.dispatchEvent(new Event("input"));
  }

  function offerTests() {
    const isText = document.getElementById("builder-fact").selectedOptions[0].dataset.unit === "text";
    const test = document.getElementById("builder-test");
    for (const option of test.options) option.disabled = isText && !["=", "!="].includes(option.value);
    if (test.selectedOptions[0].disabled) test.value = "=";
  }

  form.addEventListener("click", ({ target }) => {
    if (target.dataset.add) addRow(target.dataset.add).querySelector("input, select").focus();
    if (target.id === "builder-add") buildRule();
  });
  document.getElementById("builder-fact").addEventListener("change", offerTests);
  document.getElementById("builder-value").addEventListener("keydown", (event) => {
    if (event.key === "Enter") {
      event.preventDefault();
      buildRule();
    }
  });
})();
