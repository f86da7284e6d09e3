// Keeps the copy of the work, offers an earlier one back, and says when the kernel no longer answers.

const PATIENCE_MS = 10_000;

export default widget((model, el, signal) => {
  const instance = model.get("instance");
  const notice = (kind) => el.appendChild(element("div", { className: `cw-notice cw-${kind}`, role: "status", hidden: true }));
  const [offer, failure, silence] = [notice("question"), notice("banner"), notice("banner")];
  const button = (text, onclick) => element("button", { className: "cw-button", textContent: text, onclick });
  const say = (node, text, ...buttons) => {
    node.replaceChildren(element("p", { textContent: text }), ...buttons);
    node.hidden = false;
  };

  // One step at a time, so that pieces are written in the order in which they were sent.
  let queue = Promise.resolve();
  let vault, offered, timer;
  function withVault(step) {
    queue = queue
      .then(async () => step((vault ??= await openVault(model.get("tool")))))
      .catch((error) => {
        say(failure, `This browser cannot keep a copy of your work (${error?.name}). Use Save work before you leave.`);
      });
  }

  const dropOffer = () =>
    withVault(async () => {
      if (offered) await vault.remove(offered);
      offer.hidden = true;
    });
  const restore = () =>
    withVault(async () => {
      await sendFiles((message, buffers) => model.send(message, undefined, buffers), [await vault.read(offered)]);
    });

  withVault(async () => {
    offered = await vault.earlier(instance);
    if (!offered) return;
    const time = new Date(offered.time).toLocaleTimeString([], { timeStyle: "short" });
    say(offer, `This tab holds your work from ${time}.`, button("Restore", restore), button("Discard", dropOffer));
  });

  function onMessage(message, buffers) {
    clearTimeout(timer);
    timer = null;
    silence.hidden = true;
    if (message.type === "restored" && failure.hidden) dropOffer();
    if (message.type !== "keep") return;
    delete el.dataset.kept;
    withVault(async () => {
      await vault.write(instance, message.indices, buffers);
      el.dataset.kept = "yes";
    });
  }

  function ping() {
    if (timer) return;
    const lost = "The app is not answering. If that lasts, reload the page: your work will be offered back.";
    timer = setTimeout(() => say(silence, lost), PATIENCE_MS);
    // After the click's own message, which must not wait for this one.
    setTimeout(() => model.send({ type: "ping" }), 500);
  }

  listen(model, "msg:custom", onMessage, signal);
  for (const event of ["pointerup", "keyup"]) {
    document.addEventListener(event, ({ target }) => el.parentElement?.contains(target) && ping(), { signal });
  }
  model.send({ type: "hello" });
});
