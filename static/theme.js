// Loaded before the page is drawn, so that it never flashes in the other theme.
(() => {
  const root = document.documentElement;
  const chosen = () => localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

  function show(theme) {
    if (root.dataset.bsTheme === theme) return;
    root.dataset.bsTheme = theme;
    document.dispatchEvent(new Event("themechange"));
  }

  root.dataset.bsTheme = chosen();
  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-switch-theme]")) return;
    localStorage.setItem("theme", root.dataset.bsTheme === "dark" ? "light" : "dark");
    show(chosen());
  });
  // Paper is white, and a chart's labels are drawn in the theme's colours.
  addEventListener("beforeprint", () => show("light"));
  addEventListener("afterprint", () => show(chosen()));
})();
