// Keeps what has been typed into one form when another is sent, whether htmx swaps it away or the page loads again.
(() => {
  const STORAGE_KEY = "unsaved typing";
  // Hidden values tell apart the forms of a list's rows. These ones change while the form stays the same.
  const VOLATILE = ["csrfmiddlewaretoken", "revision", "seen", "stamp"];
  let sentForm = null;

  const formsIn = (root) => [...root.querySelectorAll("form[method=post], form[hx-post]")];
  const fieldsOf = (form) => [...form.querySelectorAll("textarea[name], select[name], input[name]:not([type=hidden], [type=password], [type=file])")];
  const isTick = (field) => ["checkbox", "radio"].includes(field.type);
  const stateOf = (field) => (isTick(field) ? field.checked : field.value);

  function isChanged(field) {
    if (isTick(field)) return field.checked !== field.defaultChecked;
    if (!field.options) return field.value !== field.defaultValue;
    return field.selectedIndex > -1 && field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
  }

  // Each field, under a key that finds the same field after the form has been drawn again.
  function keyedFields(form) {
    const hidden = [...form.querySelectorAll("input[type=hidden]")].filter(({ name }) => !VOLATILE.includes(name));
    const identity = [form.getAttribute("hx-post") ?? form.getAttribute("action"), ...hidden.map(({ value }) => value)];
    return fieldsOf(form).map((field) => [JSON.stringify([identity, field.name, isTick(field) && field.value]), field]);
  }

  function collect(root, except) {
    const changed = formsIn(root).filter((form) => form !== except).flatMap(keyedFields).filter(([, field]) => isChanged(field));
    return new Map(changed.map(([key, field]) => [key, stateOf(field)]));
  }

  // Restored values leave `typed`, so that each is restored once.
  function restore(typed) {
    if (!typed.size) return;
    for (const [key, field] of formsIn(document).flatMap(keyedFields)) {
      if (!typed.has(key)) continue;
      const state = typed.get(key);
      typed.delete(key);
      if (field.options && ![...field.options].some(({ value }) => value === state)) continue;
      field[isTick(field) ? "checked" : "value"] = state;
      field.closest("details")?.setAttribute("open", "");
    }
  }

  const beforeSwap = new WeakMap();
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    beforeSwap.set(detail.xhr, collect(detail.target, detail.requestConfig.elt.closest("form")));
  });
  document.addEventListener("htmx:afterSwap", ({ detail }) => restore(beforeSwap.get(detail.xhr) ?? new Map()));

  // The tab holds the typing only until its next page loads, and only that same address gets it back.
  document.addEventListener("submit", (event) => (sentForm = event.target), { capture: true });
  document.addEventListener("input", (event) => event.target.form === sentForm && (sentForm = null));
  addEventListener("pagehide", () => {
    const typed = [...collect(document, sentForm)];
    if (typed.length) sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ url: location.href, user: document.body.dataset.user, typed }));
  });
  const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  sessionStorage.removeItem(STORAGE_KEY);
  const carried = new Map(stored?.url === location.href && stored.user === document.body.dataset.user ? stored.typed : []);
  document.addEventListener("htmx:load", () => restore(carried));
})();
