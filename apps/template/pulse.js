// Asks the server, never the kernel, how the app is, and says so when it has gone.

function watchVisit(baseUrl, visit, cookie) {
  const [EVERY_MS, PATIENCE_MS, GIVE_UP_MS] = [2000, 6000, 30_000];
  const UNDONE = "Your last action did not happen, unless you can see its result.";
  const OFFER = "reload the page: your work will be offered back.";
  const WORDS = {
    unreachable: `The server cannot be reached. ${UNDONE} If this message stays, wait until the server is back and ${OFFER}`,
    closed: `This app is no longer running on the server. ${UNDONE} To go on, ${OFFER}`,
    idle: `This app was ended because nobody had used it for a while. To go on, ${OFFER}`,
    died: `This app has stopped, most likely because it needed more memory than it may use. ${UNDONE} To go on, ${OFFER}`,
    failed: "The app could not start. Reload the page, and if that does not help, tell whoever runs the server.",
    refused: `The server has a new link. ${UNDONE} Open the new link in this tab: your work will be offered back.`,
  };
  const [starting, lost] = ["cw-starting", "cw-lost"].map((id) => document.getElementById(id));
  let [failures, isLeaving] = [0, false];

  function show(state) {
    if (isLeaving) return;
    lost.hidden = !WORDS[state];
    if (WORDS[state] && lost.firstChild.textContent !== WORDS[state]) lost.firstChild.textContent = WORDS[state];
    document.documentElement.classList.toggle("cw-lost", !lost.hidden);
  }

  async function ask() {
    // While the page loads, the question may only be waiting behind its scripts.
    const late = setTimeout(() => starting.isConnected || show("unreachable"), PATIENCE_MS);
    try {
      const response = await fetch(`${baseUrl}pulse/${visit}`, { signal: AbortSignal.timeout(GIVE_UP_MS) });
      const state = response.status === 403 ? "refused" : (await response.json()).state;
      failures = 0;
      show(state);
      if (WORDS[state] && state !== "unreachable") return;
    } catch (error) {
      if (error.name !== "TimeoutError" && ++failures > 1) show("unreachable");
    } finally {
      clearTimeout(late);
    }
    setTimeout(ask, EVERY_MS);
  }
  setTimeout(ask, EVERY_MS);

  new MutationObserver((_, observer) => {
    if (!document.querySelector(".cw-app")) return;
    starting.remove();
    observer.disconnect();
  }).observe(document.body, { childList: true, subtree: true });

  // The next page takes over this one's place in the room. Safari on a phone sends only the second event.
  for (const event of ["beforeunload", "pagehide"]) {
    addEventListener(event, () => {
      document.cookie = `${cookie}=${visit}; path=${baseUrl}; max-age=30; samesite=strict`;
      isLeaving = true;
      setTimeout(() => (isLeaving = false), PATIENCE_MS); // the user may stop the reload
    });
  }
}
