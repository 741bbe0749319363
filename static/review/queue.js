// The review screen. A keystroke hides its group and moves on at once, while requests follow one by one in order.
// If one fails, its group comes back with whatever was typed.

document.addEventListener("DOMContentLoaded", () => {
  const ROWS_OPENED = 200;
  const REASON_DELAY_MS = 150;
  const DOUBLE_TAKE_MS = 500;

  const queue = document.getElementById("queue");
  const list = queue.querySelector(".groups");
  const [outcome, fresh, keys] = ["outcome", "fresh", "keys"].map((id) => document.getElementById(id));
  const picker = new CategoryPicker(document.getElementById("picker"), { onPick: settle, onLeave: () => current.focus() });

  let current = null;
  let requests = Promise.resolve();
  let pages = 1;
  let changedAt = -Infinity;
  let lookingSince = performance.now();

  const groups = () => [...list.children].filter((group) => !group.hidden);
  const idsOf = (group) => group.dataset.ids.split(",");
  const holding = (candidates, id) => candidates.find((group) => idsOf(group).includes(id));
  const rowBoxes = () => [...(current?.querySelectorAll(".group-rows:not([hidden]) input") ?? [])];

  // Resolves to the HTTP status, which is 0 if the server was not reached. site.js shows the notice for a failure.
  function request(method, url, target, values = {}, headers = {}) {
    return new Promise((resolve) => {
      const source = document.body.appendChild(document.createElement("div"));
      source.addEventListener("htmx:afterRequest", (event) => {
        resolve(event.detail.xhr.status);
        source.remove();
      });
      htmx.ajax(method, url, { source, target, values, headers, swap: "innerHTML settle:0ms" }).catch(() => {});
    });
  }

  // A group keeps its key, so sending it again after a lost answer cannot act twice.
  async function post(url, values, key = randomKey()) {
    outcome.textContent = "Saving…";
    const status = await request("POST", url, outcome, values, { "Idempotency-Key": key });
    if (status === 200) takeFrom(outcome, ".queue-undo");
    else outcome.replaceChildren(Object.assign(document.createElement("strong"), { className: "text-bad", textContent: "Not saved." }));
    return status;
  }

  // Move the server's new copy of a part of the page to where the old one is.
  function takeFrom(response, selector) {
    const part = response.querySelector(selector);
    const old = [...document.querySelectorAll(selector)].find((each) => each !== part);
    if (!part || !old || old.isEqualNode(part)) return part?.remove();
    const hadFocus = old === document.activeElement;
    old.replaceWith(part);
    if (hadFocus) part.focus();
  }

  function inTurn(step) {
    requests = requests.then(step).catch(reportError);
  }

  // A trial needs the time spent on each group: while it is the current one, and the page is in view.
  function countTime(wasInView = !document.hidden) {
    const now = performance.now();
    if (current && wasInView) current.dataset.seconds = Number(current.dataset.seconds ?? 0) + (now - lookingSince) / 1000;
    lookingSince = now;
  }

  function select(group, { focus = true } = {}) {
    countTime();
    current?.removeAttribute("aria-current");
    current?.setAttribute("tabindex", -1);
    current = group ?? null;
    if (!current) return focus && queue.querySelector(".queue-empty a")?.focus();
    current.setAttribute("aria-current", "true");
    current.setAttribute("tabindex", 0);
    const place = current.querySelector(".picker-place");
    if (place) picker.moveTo(place, current.dataset.direction);
    if (focus) current.focus({ preventScroll: true });
    if (focus) current.scrollIntoView({ block: "nearest" });
    setTimeout(() => current === group && loadReason(group), REASON_DELAY_MS);
  }

  function loadReason(group) {
    const reason = group.querySelector(".group-reason");
    if (!reason || reason.dataset.asked) return;
    reason.dataset.asked = true;
    request("GET", group.dataset.reason, reason);
  }

  function move(step) {
    const boxes = rowBoxes();
    const box = boxes[boxes.indexOf(document.activeElement) + step];
    if (box) box.focus();
    else if (step < 0 && boxes[0] === document.activeElement) current.focus();
    else select(groups()[groups().indexOf(current) + step] ?? current);
    if (step > 0 && current === groups().at(-1)) showMore();
  }

  function showMore() {
    const more = queue.querySelector(".queue-more");
    if (more.hidden) return;
    more.hidden = true;
    pages += 1;
    inTurn(refresh);
  }

  async function toggleRows() {
    const button = current?.querySelector("[data-do=open]");
    if (!button) return;
    const rows = current.querySelector(".group-rows");
    rows.hidden = !rows.hidden;
    button.ariaExpanded = !rows.hidden;
    current.focus();
    const ids = idsOf(current).slice(0, ROWS_OPENED).join();
    if (!rows.children.length) await request("GET", queue.dataset.rows, rows, { ids });
    current?.scrollIntoView({ block: "nearest" });
  }

  function settle(category) {
    // A group that has just changed under the reviewer's hands is not the one that they meant to accept.
    if (!current || !category || !queue.dataset.settle || performance.now() < changedAt + DOUBLE_TAKE_MS) return;
    const group = current;
    const takenOut = [...group.querySelectorAll(".group-rows input:not(:checked)")].map((box) => box.value);
    const ids = idsOf(group).filter((id) => !takenOut.includes(id));
    if (!ids.length) return notify("Every row is taken out, so there is nothing to label.", "warn");
    const [typed, note] = [picker.input.value, group.querySelector(".group-note").value];
    const place = groups().indexOf(group);
    group.hidden = true;
    select(groups()[place] ?? groups().at(-1));
    // The first attempt's time is kept, since a second one must send the very same values.
    const timing = group.dataset.ticket ? { ticket: group.dataset.ticket, seconds: (group.dataset.took ??= group.dataset.seconds) } : {};
    inTurn(async () => {
      const status = await post(queue.dataset.settle, { ids: ids.join(), category, note, ...timing }, (group.dataset.key ??= randomKey()));
      if (status === 200 || status === 409) {
        group.remove();
        const left = status === 409 ? idsOf(group) : takenOut;
        if (left.length) await refresh({ goTo: left, note: status === 409 ? note : "" });
        else if (groups().length < 5 || document.querySelector(".queue-measured")) await refresh();
      } else {
        group.hidden = false;
        select(group);
        if (typed) picker.start(typed);
      }
    });
  }

  function undo() {
    if (!queue.dataset.undo) return;
    inTurn(async () => {
      const { action } = document.querySelector(".queue-undo").dataset;
      if (!action) return notify("You have nothing to undo here.", "warn");
      let restored;
      const hear = (event) => (restored = String(event.detail.row));
      document.addEventListener("restored", hear);
      const status = await post(queue.dataset.undo, { action });
      document.removeEventListener("restored", hear);
      if (restored || status === 409) await refresh({ goTo: restored ? [restored] : [] });
    });
  }

  // Take the server's latest groups. Those up to the one after the focus keep their order, since the eye is on them.
  async function refresh({ goTo = [], note = "" } = {}) {
    const steady = () => groups().slice(0, groups().indexOf(current) + 2);
    const wanted = [...goTo, ...steady().slice(-2).map((group) => idsOf(group)[0])].slice(0, ROWS_OPENED);
    if ((await request("GET", queue.dataset.groups, fresh, { ids: wanted.join(), pages })) !== 200) return;
    for (const part of [".queue-progress", ".queue-empty", ".queue-more", ".queue-measured", ".queue-undo"]) takeFrom(fresh, part);

    const unsent = [...list.children].filter((group) => group.hidden);
    const spokenFor = new Set(unsent.flatMap(idsOf));
    const latest = [...fresh.querySelectorAll(".group")].filter((group) => !idsOf(group).some((id) => spokenFor.has(id)));
    fresh.replaceChildren();
    const successor = (group) => holding(latest, idsOf(group)[0]);
    countTime();
    for (const group of groups()) if (group.dataset.seconds && successor(group)) successor(group).dataset.seconds = group.dataset.seconds;
    const asked = goTo.map((id) => holding(latest, id)).filter(Boolean);
    const before = steady().slice(0, groups().indexOf(current)).map(successor);
    const order = [...new Set([...before, ...asked, ...steady().map(successor), ...latest])].filter(Boolean);

    const [old, heir] = [current, current && successor(current)];
    if (old && !asked.length && (isBeingWorkedOn(old) || isSame(old, heir) || (!heir && !wanted.includes(idsOf(old)[0])))) {
      if (heir) old.querySelector(".group-guess").replaceWith(heir.querySelector(".group-guess"));
      return surround(old, order.filter((group) => group !== heir), heir ? order.indexOf(heir) : 0);
    }
    const hadFocus = queue.contains(document.activeElement) || document.activeElement === document.body;
    list.replaceChildren(...unsent, ...order);
    select(asked[0] ?? heir ?? order[0], { focus: hadFocus || asked.length > 0 });
    if (asked.length && note) current.querySelector(".group-note").value = note;
    if (old && !asked.length) changedAt = performance.now();
  }

  // Moving an element would drop its focus, so the group in hand stays put and the others are placed around it.
  function surround(group, others, place) {
    const top = group.getBoundingClientRect().top;
    for (const other of groups()) if (other !== group) other.remove();
    group.before(...others.slice(0, place));
    group.after(...others.slice(place));
    scrollBy({ top: group.getBoundingClientRect().top - top, behavior: "instant" });
  }

  function isSame(one, other) {
    const content = (group) => `${group.dataset.category} ${idsOf(group).sort()}`;
    return other && content(one) === content(other);
  }

  function isBeingWorkedOn(group) {
    return group.querySelector(".group-rows").children.length || [...group.querySelectorAll(".form-control")].some((input) => input.value);
  }

  // No letter is a command, since any letter may begin a category's name.
  const commands = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Enter: () => settle(current?.dataset.category),
    " ": toggleRows,
    "+": () => current?.querySelector(".group-note")?.focus(),
    "/": () => picker.start(""),
    "?": () => keys.showModal(),
    Escape: () => (rowBoxes().length ? toggleRows() : current?.focus()),
  };

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.defaultPrevented || event.altKey || target.closest("dialog, .dropdown")) return;
    if (event.ctrlKey || event.metaKey) {
      if (key.toLowerCase() !== "z" || event.shiftKey || event.repeat || target.matches(".form-control")) return;
      event.preventDefault();
      return undo();
    }
    if (target.matches(".group-note") && (key === "Enter" || key === "Escape")) return current.focus();
    if (target.matches(".form-control")) return;
    if (key === "Enter" && (event.repeat || target.matches("a, button"))) return;
    if (key === " " && target.matches("button, input")) return;
    if (commands[key]) commands[key]();
    else if (/^[1-3]$/.test(key)) settle(current?.querySelectorAll("[data-give]")[key - 1]?.dataset.give);
    else if (/^\p{L}$/u.test(key)) picker.start(key);
    else return;
    event.preventDefault();
  });

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-give], [data-do]");
    const group = event.target.closest(".group");
    // The second click of a double click would land on the next group's button.
    if (button?.dataset.give) event.detail < 2 && settle(button.dataset.give);
    else if (button && event.detail < 2) ({ open: toggleRows, more: showMore, undo, help: commands["?"] })[button.dataset.do]();
    else if (group && !group.hidden && group !== current) select(group);
  });

  document.addEventListener("visibilitychange", () => countTime(document.hidden));
  document.addEventListener("reclassified", () => inTurn(refresh));
  addEventListener("beforeunload", (event) => list.querySelector(":scope > [hidden]") && event.preventDefault());
  select(groups()[0]);
});
