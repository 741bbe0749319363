// What every page needs: CSRF and keys for htmx, and a notice when a request fails. A failed request swaps nothing, so
// whatever the user typed is still there.

function notify(text, tone = "bad", link = null) {
  const notice = document.getElementById("notice-template").content.firstElementChild.cloneNode(true);
  notice.classList.add(`tone-${tone}`);
  notice.querySelector("span").textContent = text;
  const anchor = notice.querySelector("a");
  if (link) Object.assign(anchor, { href: link.href, textContent: link.text });
  else anchor.remove();
  notice.querySelector("button").addEventListener("click", () => notice.remove());
  document.getElementById("notices").replaceChildren(notice);
  return notice;
}

// A view sends this event with `trigger_client_event(response, "notify", {"text": ..., "tone": ...})`. With a `url`, the
// notice stays, and shows that panel.
document.addEventListener("notify", ({ detail }) => {
  const notice = notify(detail.text, detail.tone ?? "good");
  const text = notice.querySelector("span");
  if (detail.url) htmx.ajax("GET", detail.url, { source: text, target: text });
  else if (notice.matches(".tone-good")) setTimeout(() => notice.remove(), 6000);
});

// What was said of the last change must not be taken for news of this one.
document.addEventListener("htmx:beforeSend", ({ detail }) => {
  if (detail.requestConfig.verb !== "post" || ["load", "input"].includes(detail.requestConfig.triggeringEvent?.type)) return;
  for (const said of document.querySelectorAll("#notices .alert, .alert.tone-good[role=status], [role=status] > .alert.tone-good")) {
    if (!said.contains(detail.elt)) said.remove();
  }
});

// Logging in again in another tab changes the token, so it is read afresh for each request.
document.addEventListener("htmx:configRequest", (event) => {
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
  if (!token) return;
  event.detail.headers["X-CSRFToken"] = token;
  event.detail.formData.delete("csrfmiddlewaretoken");
});

// The server acts once for each key. An element keeps its key until it is replaced, or another element sends a POST.
let lastPost = {};
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb !== "post") return;
  if (lastPost.source !== detail.elt) lastPost = { source: detail.elt, key: randomKey() };
  detail.headers["Idempotency-Key"] ??= lastPost.key;
});

function randomKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

// After a quick answer, the second click of a double click would land on a new button, which has a new key.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail < 2 || !button?.matches("[hx-post], :is(form[method=post], form[hx-post]) :not([type=button])")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

document.addEventListener("htmx:responseError", (event) => {
  const request = event.detail.xhr;
  if (request.status === 401) {
    const link = { href: document.body.dataset.loginUrl, text: "Log in again" };
    notify("Your login has expired, so that was not saved. What you typed is still here.", "warn", link);
  } else if (request.getResponseHeader("Content-Type")?.startsWith("text/plain")) {
    notify(request.responseText);
  } else {
    const causes = { 403: "You may not do that.", 404: "That is no longer there." };
    notify(causes[request.status] ?? "The server failed, and that was not saved. Please try again.");
  }
});

document.addEventListener("htmx:sendError", ({ detail }) => {
  const advice = detail.requestConfig.verb === "post" ? "Send that again: it will not be saved twice." : "This page may be out of date.";
  notify(`The server could not be reached. ${advice}`);
});

// This page stays alive until the next one arrives. If it went on polling, each answer would start the navigation over,
// and a page that takes a few seconds would never arrive.
document.addEventListener("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
  const isLeaving = xhr.getResponseHeader("HX-Refresh") || xhr.getResponseHeader("HX-Redirect");
  if (isLeaving && elt.matches("[hx-trigger^=every]")) elt.addEventListener("htmx:beforeRequest", (poll) => poll.preventDefault());
});

// A form that came back with errors is the answer to a POST. Reloading it, or coming Back to it, should send nothing.
if ("answersPost" in document.body.dataset) {
  history.replaceState(null, "", (document.querySelector("[data-refusal]") && document.referrer) || location.href);
}

// The browser would refuse a form over a field that is out of sight, and say nothing. The server can say why.
document.addEventListener("click", (event) => {
  const form = event.target.closest("button:not([type=button])")?.form;
  const invalid = [...(form?.elements ?? [])].filter((field) => field.willValidate && !field.validity.valid);
  if (form) form.noValidate = invalid.length > 0 && invalid.every((field) => !field.checkVisibility());
}, { capture: true });

// Filters live in the URL, which stays short without the empty ones.
document.addEventListener("formdata", (event) => {
  if (!event.target.matches("form[data-filters]")) return;
  for (const [name, value] of [...event.formData]) if (value === "") event.formData.delete(name);
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-submit-on-change] select")) event.target.form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-print]")) print();
  if (event.target.closest("[data-dismiss]")) event.target.closest(".alert").remove();
  if (event.target.closest("[data-back]")) history.back();
  const copied = document.getElementById(event.target.closest("[data-copy]")?.dataset.copy);
  copied?.select();
  // Only a page that came over TLS has a clipboard. On any other, the text is left selected.
  if (copied) navigator.clipboard?.writeText(copied.value).then(() => notify("Copied.", "good"));
});
