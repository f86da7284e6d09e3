// What the page does without the kernel: tooltips, copying, dropping and pasting.

/** The words that Python attached to the mark under the pointer. */
function tipAt({ clientX, clientY }) {
  const marks = document.elementsFromPoint(clientX, clientY).filter((node) => node.matches(".dot, .curve .line"));
  return marks.map((node) => node.__data__?.name?.trim()).find(Boolean);
}

function copyCode(button) {
  getSelection().selectAllChildren(button.nextElementSibling);
  document.execCommand("copy"); // navigator.clipboard is missing on a classroom's plain http
}

export default widget((model, el, signal) => {
  const tip = el.appendChild(element("div", { className: "cw-tip", hidden: true }));
  const app = () => el.closest(".cw-app");

  /** On a page that holds only the app, events anywhere are the app's. */
  function on(type, handle) {
    const isOurs = ({ target }) => app()?.contains(target) || (app() && document.body.dataset.voila);
    document.addEventListener(type, (event) => isOurs(event) && handle(event), { signal, capture: true });
  }

  on("pointermove", (event) => {
    const words = event.target.closest(".cw-chart") && !event.buttons && tipAt(event);
    tip.hidden = !words;
    if (!words) return;
    const frame = app().getBoundingClientRect();
    tip.textContent = words;
    tip.style.left = `${Math.min(event.clientX - frame.left + 14, frame.width - tip.offsetWidth - 4)}px`;
    tip.style.top = `${event.clientY - frame.top - tip.offsetHeight - 10}px`;
  });

  on("click", ({ target }) => {
    tip.hidden = true;
    if (target.matches("[data-figure]")) model.send({ figure: target.dataset.figure });
    if (target.matches("[data-copy]")) copyCode(target);
  });

  /** A file belongs to the upload button or paste box that it is over, or else to Open data. */
  function takeDrag(event, isOver) {
    if (!event.dataTransfer.types.includes("Files")) return null;
    event.preventDefault();
    event.stopPropagation();
    const control = event.target.closest?.(".cw-field-upload, .cw-field-paste");
    for (const node of document.querySelectorAll(".cw-dropping")) node.classList.remove("cw-dropping");
    (control ?? app()).classList.toggle("cw-dropping", isOver);
    return control ?? app().querySelector(".cw-toolbar .cw-field-upload");
  }
  on("dragover", (event) => takeDrag(event, true));
  on("dragleave", (event) => takeDrag(event, false));
  on("drop", (event) => {
    takeDrag(event, false)?.takeFiles([...event.dataTransfer.files]);
  });

  on("paste", (event) => {
    if (!event.target.matches("input, textarea")) app().querySelector(".cw-toolbar .cw-field-paste input")?.onpaste(event);
  });
});
