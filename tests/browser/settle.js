() => new Promise((resolve) => {
  let timer;
  const wait = () => {
    clearTimeout(timer);
    const done = () => document.querySelector(".cw-progress progress") ? wait() : (watcher.disconnect(), resolve());
    timer = setTimeout(done, 450);
  };
  const watcher = new MutationObserver(wait);
  watcher.observe(document.querySelector(".cw-app"), {subtree: true, childList: true, attributes: true});
  wait();
})
