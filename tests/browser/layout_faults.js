() => {
  const app = document.querySelector(".cw-app"), faults = [];
  const edge = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > edge || app.scrollWidth > app.clientWidth + 1) faults.push("sideways scroll");
  const bottom = app.getBoundingClientRect().bottom + scrollY;
  if (document.body.dataset.voila && bottom > document.documentElement.scrollHeight + 1) faults.push("cannot scroll to the end");
  for (const text of app.querySelectorAll(".bqplot .axis text")) {
    const box = text.getBoundingClientRect(), frame = text.closest(".bqplot").getBoundingClientRect();
    const clipped = box.left < frame.left - 1 || box.right > frame.right + 1 || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
    // bqplot lays a figure out only once it is in view.
    if (box.width && clipped && frame.top < innerHeight) faults.push(`clipped: ${text.textContent}`);
  }
  for (const axis of app.querySelectorAll(".bqplot .axis")) {
    const labels = [...axis.querySelectorAll(".tick text")].filter((text) => text.textContent);
    const boxes = labels.map((text) => text.getBoundingClientRect());
    const touch = (a, b) => a.left < b.right + 1 && b.left < a.right + 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
    const crowded = boxes.some((box, at) => at && box.width && box.top < innerHeight && touch(box, boxes[at - 1]));
    if (crowded) faults.push(`ticks touch: ${labels.map((text) => text.textContent)}`);
  }
  for (const title of app.querySelectorAll("h1, h3, th, dt, button, .cw-label")) {
    const text = title.firstChild, range = new Range();
    if (text?.nodeType !== Node.TEXT_NODE || title.offsetWidth < 2) continue;
    for (const word of text.data.matchAll(/\p{L}{2,14}/gu)) {
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => Math.round(box.bottom / 8))).size > 1) faults.push(`broken word: ${word[0]}`);
    }
  }
  for (const control of app.querySelectorAll("input, select, textarea")) {
    if (!control.ariaLabel && !control.labels[0]?.textContent) faults.push(`unlabelled: ${control.outerHTML}`);
  }
  for (const banner of app.querySelectorAll(".cw-banner")) if (banner.offsetHeight) faults.push(`banner: ${banner.textContent}`);
  return faults;
}
