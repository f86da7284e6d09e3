// Milliseconds from a click on a tab to the frame in which its panel is drawn, or progress is shown.
async (tab) => {
  const old = document.querySelector(".cw-body").firstElementChild;
  const isDrawn = () => {
    const panel = document.querySelector(".cw-body").firstElementChild;
    if (!panel || panel === old || !panel.innerText.trim()) return false;
    return [...panel.querySelectorAll(".cw-chart:not(.cw-hidden)")].every((chart) => chart.querySelector(".tick"));
  };
  const start = performance.now();
  tab.click();
  while (!isDrawn() && !document.querySelector(".cw-progress progress") && performance.now() - start < 30_000) {
    await new Promise(requestAnimationFrame);
  }
  return performance.now() - start;
}
