// Draws each `data-chart` element with ECharts, which is fetched only by pages that have one.
(() => {
  const source = document.currentScript.dataset.echarts;
  const COLOURS = ["#2f7ed8", "#e8833a", "#2fa37c", "#c9527c", "#8568c9", "#c7a321", "#3fb0c4", "#8a94a3", "#9c5b3c"];
  const resizer = new ResizeObserver((entries) => entries.forEach(({ target }) => echarts.getInstanceByDom(target)?.resize()));
  let loading;

  function loadECharts() {
    loading ??= new Promise((onload) => document.head.append(Object.assign(document.createElement("script"), { src: source, onload })));
    return loading;
  }

  function draw(element) {
    echarts.getInstanceByDom(element)?.dispose();
    const chart = echarts.init(element, document.documentElement.dataset.bsTheme === "dark" ? "dark" : null);
    const option = JSON.parse(element.dataset.chart);
    chart.setOption({
      color: COLOURS,
      backgroundColor: "transparent",
      animation: false,
      progressive: 0, // Drawn over several frames, a chart would be unfinished when a print begins.
      textStyle: { fontFamily: getComputedStyle(element).fontFamily },
      grid: { left: 8, right: 16, top: option.legend ? 48 : 32, bottom: 8 },
      ...option,
      ...(option.legend && { legend: { top: 0, type: "scroll", ...option.legend } }),
      // Drawn on the canvas, a tooltip needs no inline style, and cannot turn a description into markup.
      tooltip: { confine: true, ...option.tooltip, renderMode: "richText" },
    });
    chart.getZr().flush();
    chart.on("click", ({ data }) => data?.url && location.assign(data.url));
    resizer.observe(element);
  }

  async function drawWithin(root) {
    const elements = root.matches?.("[data-chart]") ? [root] : root.querySelectorAll("[data-chart]");
    if (!elements.length) return;
    if (!window.echarts) await loadECharts();
    elements.forEach(draw);
  }

  document.addEventListener("htmx:load", (event) => drawWithin(event.detail.elt));
  document.addEventListener("themechange", () => drawWithin(document));
})();
