// Keeps the copy of the work, offers earlier ones back, and says when the kernel is slow to answer.

const PATIENCE_MS = 10_000;

const sizeText = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

export default widget((model, el, signal) => {
  const instance = model.get("instance");
  const notice = (kind) => el.appendChild(element("div", { className: `cw-notice cw-${kind}`, role: "status", hidden: true }));
  const offers = new Map();
  const [failure, shortage, silence] = [notice("banner"), notice("banner"), notice("question cw-late")];
  const button = (text, onclick) => element("button", { className: "cw-button", textContent: text, onclick });
  const say = (node, text, ...buttons) => {
    node.replaceChildren(element("p", { textContent: text }), ...buttons);
    node.hidden = false;
  };

  // One step at a time, so that pieces are written in the order in which they were sent.
  let queue = Promise.resolve();
  let vault, timer, pinging;
  function withVault(step) {
    queue = queue
      .then(async () => step((vault ??= await openVault(model.get("tool")))))
      .catch((error) => {
        say(failure, `This browser cannot keep a copy of your work (${error?.name}). Use Save work before you leave.`);
      });
  }

  const dropOffer = (key) =>
    withVault(async () => {
      const { copy, offer } = offers.get(key);
      await vault.remove(copy);
      offer.remove();
    });
  const restore = (key) =>
    withVault(async () => {
      const send = (message, buffers) => model.send({ ...message, copy: key }, undefined, buffers);
      await sendFiles(send, [await vault.read(offers.get(key).copy)]);
    });

  withVault(async () => {
    for (const copy of await vault.earlier(instance)) {
      const [key, offer] = [copy.id[2], notice("question cw-offer")];
      const time = new Date(copy.time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
      const what = copy.about ? `on ${copy.about.name} (${sizeText(copy.about.size)}) ` : "";
      offers.set(key, { copy, offer });
      say(offer, `This tab holds your work ${what}from ${time}.`, button("Restore", () => restore(key)), button("Discard", () => dropOffer(key)));
    }
  });

  function stopWaiting() {
    clearTimeout(timer);
    clearTimeout(pinging);
    timer = null;
    silence.hidden = true;
  }

  function onMessage(message, buffers) {
    stopWaiting();
    // In its turn, so that it is known whether the copy that takes its place was written.
    if (message.type === "restored") withVault(() => void (failure.hidden && offers.has(message.copy) && dropOffer(message.copy)));
    if (message.type === "unkept") say(shortage, "No copy of your last change could be kept, most likely for want of memory. Undo it, or use Save work.");
    if (message.type !== "keep") return;
    shortage.hidden = true;
    delete el.dataset.kept;
    withVault(async () => {
      await vault.write(instance, message.indices, buffers, message.about);
      el.dataset.kept = "yes";
    });
  }

  function ping() {
    if (timer) return;
    // From here a busy kernel looks like a dead one. The page around the app knows which, and says if it has gone.
    const late = "The app is slow to answer. You can wait, or reload the page: your work will be offered back.";
    timer = setTimeout(() => say(silence, late), PATIENCE_MS);
    // After the click's own message, which must not wait for this one.
    pinging = setTimeout(() => model.send({ type: "ping" }), 500);
  }

  listen(model, "msg:custom", onMessage, signal);
  for (const event of ["pointerup", "keyup"]) {
    document.addEventListener(event, ({ target }) => el.parentElement?.contains(target) && ping(), { signal });
  }
  addEventListener("beforeunload", stopWaiting, { signal }); // Voila then closes the channel, and a ping would throw
  model.send({ type: "hello" });
});
