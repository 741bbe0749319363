// A phone may take a minute to send photos, so the button says so, and a second tap sends nothing.
document.addEventListener("submit", ({ target, submitter }) => {
  if (submitter && target.enctype === "multipart/form-data") Object.assign(submitter, { disabled: true, textContent: "Sending…" });
});

// Going Back would otherwise show the page as it was left, with that button still off.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
