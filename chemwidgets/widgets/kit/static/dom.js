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

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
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
