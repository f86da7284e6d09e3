// Building elements and saving files. Text only ever enters the page as text.

function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "role" || name.includes("-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children);
  return node;
}

/** A text node is kept where there is one, since a new one needs a new box in the layout. */
function setText(node, text) {
  const words = node.firstChild;
  if (words?.nodeType !== Node.TEXT_NODE || words.nextSibling) node.textContent = text;
  else if (words.data !== text) words.data = text;
}

/** Set only the properties that differ: the browser may lay the page out again for one that is merely written. */
function patch(node, properties) {
  for (const [name, value] of Object.entries(properties)) if (node[name] !== value) node[name] = value;
}

/** Give `parent` exactly `count` children, keeping those that it has, and with them the focus. */
function resize(parent, count, make) {
  while (parent.children.length > count) parent.lastChild.remove();
  while (parent.children.length < count) parent.append(make(parent.children.length));
  return [...parent.children];
}

function saveFile(name, content) {
  const url = URL.createObjectURL(content instanceof Blob ? content : new Blob([content]));
  element("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** Listen to a model until `signal` ends. */
function listen(model, event, handler, signal) {
  model.on(event, handler);
  signal.addEventListener("abort", () => model.off(event, handler));
}

const PATIENCE_BEFORE_BAR_MS = 80;

/** Messages to the kernel, which answers each with "done". A bar over the app shows an answer that is late. */
function conversation(model, el, signal, onAnswer = () => {}) {
  const bar = element("div", { className: "cw-waiting" });
  let timer;
  const talk = {
    unanswered: 0,
    post(message, buffers) {
      talk.unanswered += 1;
      model.send(message, undefined, buffers);
      el.ariaBusy = "true";
      timer ??= setTimeout(() => el.closest(".cw-app")?.append(bar), PATIENCE_BEFORE_BAR_MS);
    },
  };
  function rest() {
    clearTimeout(timer);
    timer = el.ariaBusy = null;
    bar.remove();
  }
  function onMessage(message) {
    if (message.type !== "done") return;
    talk.unanswered = Math.max(talk.unanswered - 1, 0);
    if (!talk.unanswered) rest();
    onAnswer();
  }
  listen(model, "msg:custom", onMessage, signal);
  signal.addEventListener("abort", rest);
  return talk;
}

/** A widget whose view gets a signal that ends when the view is removed. */
function widget(render) {
  return {
    initialize({ model }) {
      model.on("msg:custom", (message, buffers) => {
        if (message.type === "download") saveFile(message.name, buffers[0]);
      });
    },
    render({ model, el }) {
      const life = new AbortController();
      // Keys typed into an app are not notebook commands.
      el.dataset.lmSuppressShortcuts = "true";
      // anywidget drops the listener through which ipywidgets updates classes.
      const mark = () => {
        for (const name of ["cw-hidden", "cw-stale"]) el.classList.toggle(name, model.get("_dom_classes").includes(name));
      };
      listen(model, "change:_dom_classes", mark, life.signal);
      mark();
      render(model, el, life.signal);
      return () => life.abort();
    },
  };
}
