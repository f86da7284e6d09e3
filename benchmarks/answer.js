// Milliseconds from using a control to the frame that shows its last effect, or a job's progress.
async (control, value) => {
  const QUIET_FRAMES = 5;
  const app = document.querySelector(".cw-app");
  const painted = () =>
    new Promise((resolve) =>
      requestAnimationFrame(() => {
        const mark = new MessageChannel();
        mark.port1.onmessage = () => resolve(performance.now());
        mark.port2.postMessage(0);
      }),
    );
  let changed = false;
  const watcher = new MutationObserver((records) => {
    changed ||= records.some(
      (record) => record.type !== "attributes" || record.oldValue !== record.target.getAttribute(record.attributeName),
    );
  });
  control.scrollIntoView({ block: "nearest" });
  await painted();
  watcher.observe(app, { subtree: true, childList: true, characterData: true, attributes: true, attributeOldValue: true });

  const start = performance.now();
  if (value === null) control.click();
  else {
    control.value = value;
    for (const type of ["input", "change", "blur"]) control.dispatchEvent(new Event(type, { bubbles: true }));
  }
  let last = start;
  let progress = false;
  for (let quiet = 0; quiet < QUIET_FRAMES && !progress; quiet++) {
    const now = await painted();
    progress = app.querySelector(".cw-progress progress") !== null;
    if (changed || app.querySelector("[aria-busy]")) [last, quiet, changed] = [now, 0, false];
  }
  watcher.disconnect();
  return { ms: last - start, progress };
}
