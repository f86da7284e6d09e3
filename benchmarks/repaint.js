// Milliseconds from using a control to the frame that shows the last change that it caused in `scope`.
async (control, { fraction, text, scope }) => {
  const QUIET_MS = 1000;
  const root = document.querySelector(scope);
  let painted, timer, finish;
  const finished = new Promise((resolve) => (finish = resolve));
  const watcher = new MutationObserver((records) => {
    // Writing an attribute's old value again changes no pixel.
    const changed = (record) =>
      record.type !== "attributes" || record.oldValue !== record.target.getAttribute(record.attributeName);
    const inForm = ({ target }) => (target.nodeType === 1 ? target : target.parentElement)?.closest(".cw-controls");
    if (!records.some((record) => changed(record) && !inForm(record))) return;
    const mark = new MessageChannel();
    mark.port1.onmessage = () => (painted = performance.now());
    // A message posted in a frame's callback arrives once that frame is painted.
    if (inFrame) mark.port2.postMessage(0);
    else requestAnimationFrame(() => mark.port2.postMessage(0));
    clearTimeout(timer);
    timer = setTimeout(finish, QUIET_MS);
  });

  // d3 moves marks inside animation frames, and those changes are painted in that same frame.
  let inFrame = false;
  let running = true;
  const frame = new MessageChannel();
  frame.port1.onmessage = () => (inFrame = false);
  requestAnimationFrame(function each() {
    inFrame = true;
    frame.port2.postMessage(0);
    if (running) requestAnimationFrame(each);
  });

  watcher.observe(root, { subtree: true, childList: true, characterData: true, attributes: true, attributeOldValue: true });
  timer = setTimeout(finish, 30_000);
  await new Promise((resolve) => setTimeout(resolve, 50 + 17 * Math.random()));
  const start = performance.now();
  if (fraction === null && text === undefined) control.click();
  else {
    control.value = text ?? Number(control.min) + fraction * (control.max - control.min);
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  await finished;
  running = false;
  watcher.disconnect();
  if (painted === undefined) throw new Error("The control changed nothing");
  return painted - start;
}
