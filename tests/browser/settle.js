// Resolves once no job runs and the app has not changed for a moment.
(timeout) =>
  new Promise((resolve, reject) => {
    let timer;
    const watcher = new MutationObserver(wait);
    function wait() {
      clearTimeout(timer);
      timer = setTimeout(() => {
        if (document.querySelector(".cw-progress progress, .cw-app [aria-busy]")) return wait();
        watcher.disconnect();
        resolve();
      }, 450);
    }
    watcher.observe(document.querySelector(".cw-app"), { subtree: true, childList: true, attributes: true });
    setTimeout(() => reject(new Error("The app never came to rest")), timeout);
    wait();
  })
