// Milliseconds from an action to the frame that shows its last effect, or a job's progress. It needs traffic.js.
async (control, action) => {
  const [QUIET_FRAMES, FRAME_MS] = [4, 17];
  const app = document.querySelector(".cw-app");
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

  // d3 moves marks inside an animation frame, and those changes are painted in that same frame.
  const painted = () =>
    new Promise((resolve) =>
      requestAnimationFrame(() => {
        const mark = new MessageChannel();
        mark.port1.onmessage = () => resolve(performance.now());
        mark.port2.postMessage(0);
      }),
    );
  // Writing an attribute's old value again changes no pixel, nor does noting that an earlier change has been kept.
  const isVisible = ({ type, target, attributeName: name, oldValue }) =>
    type !== "attributes" || (name !== "data-kept" && oldValue !== target.getAttribute(name));
  // A point that is dragged swells for a quarter of a second, whatever the app does.
  const isSwelling = ({ target, attributeName }) => attributeName === "d" && target.parentNode === control.node;
  let changed = false;
  const watcher = new MutationObserver((records) => {
    changed ||= records.some((record) => isVisible(record) && !isSwelling(record));
  });
  control.node.scrollIntoView({ block: "nearest" });
  await painted();
  await pause(FRAME_MS * Math.random()); // a hand does not keep time with the screen
  watcher.observe(app, { subtree: true, childList: true, characterData: true, attributes: true, attributeOldValue: true });
  Object.assign(traffic, { unanswered: 0, messages: 0, bytes: 0 });

  const start = performance.now();
  control[action]();
  let last = start;
  let progress = false;
  for (let quiet = 0; quiet < QUIET_FRAMES && !progress; quiet++) {
    const now = await painted();
    progress = app.querySelector(".cw-progress progress") !== null;
    if (changed) last = now;
    if (changed || traffic.unanswered) [quiet, changed] = [0, false];
  }
  watcher.disconnect();
  return { ms: last - start, progress, messages: traffic.messages, bytes: traffic.bytes };
}
