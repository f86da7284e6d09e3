// The first control in `scope` whose name is not among `tried`, with a way to use it and perhaps one to put it back.
({ scope, tried }) => {
  const all = (root, selector) => [...root.querySelectorAll(selector)].filter((node) => !node.disabled && node.checkVisibility());
  const undo = () => all(document, ".cw-toolbar button").find((button) => button.textContent === "Undo")?.click();
  const clicked = (node, name, putBack) => ({ node, name, use: () => node.click(), putBack });

  function typed(node, name, value) {
    const enter = (text) => () => {
      node.value = text;
      for (const type of ["input", "change", "blur"]) node.dispatchEvent(new Event(type, { bubbles: true }));
    };
    return { node, name, use: enter(value), putBack: enter(node.value) };
  }

  const nextNumber = (text) => (Number.isInteger(Number(text)) ? Number(text) + 1 : 1.01 * text);

  function* ofField(field) {
    const [node] = all(field, "[type=range], [type=checkbox], select, [role=group], .cw-button, textarea").concat(all(field, "input"));
    if (!node || field.matches(".cw-field-upload, .cw-field-paste")) return;
    const name = field.querySelector(".cw-label")?.textContent ?? node.textContent;
    const { value, min, max, options, selectedIndex } = node;
    if (node.matches("button")) yield clicked(node, name);
    else if (node.type === "checkbox") yield clicked(node, name, () => node.click());
    else if (options) yield typed(node, name, options[(selectedIndex + 1) % options.length].value);
    else if (node.type === "range") yield typed(node, name, +min + (max - min) * (value - min > 0.4 * (max - min) ? 0.3 : 0.5));
    else if (node.inputMode === "decimal") yield typed(node, name, nextNumber(value));
    else if (value !== undefined) yield typed(node, name, value ? `${value}C` : node.placeholder);
    else {
      const [on, off] = ["true", "false"].map((state) => all(node, `[aria-pressed=${state}]`).at(-1));
      const back = field.matches(".cw-field-chips") ? (off ?? on) : on;
      if (off ?? on) yield clicked(off ?? on, name, () => back?.click());
    }
  }

  function* ofTable(table) {
    const title = table.querySelector("h3").textContent;
    const link = (words) => all(table, ".cw-link").find((button) => button.textContent === words);
    const cell = all(table, "tbody tr:first-child input").findLast((input) => Number.isFinite(Number(input.value)));
    const row = all(table, ".cw-clickable").at(-1);
    if (cell) yield typed(cell, `Type in ${title}`, nextNumber(cell.value));
    if (row) yield clicked(row, `Click a row of ${title}`);
    if (link("Add a row")) yield clicked(link("Add a row"), `Add a row to ${title}`, undo);
    if (link("Next")) yield clicked(link("Next"), `Next page of ${title}`, () => link("Previous")?.click());
    if (link("XLSX")) yield clicked(link("XLSX"), "Download a table");
  }

  function mouse(node, type, shift = 0) {
    const { left, top, width, height } = node.getBoundingClientRect();
    const place = { clientX: left + 0.45 * width + shift, clientY: top + 0.55 * height };
    node.dispatchEvent(new MouseEvent(type, { ...place, bubbles: true, view: window }));
  }

  /** The page cannot tell which marks answer, so one of each kind is tried. */
  function* ofChart(chart, position) {
    const title = `chart ${position + 1}`;
    const marks = { "a point of": ".dot", "a bar of": ".curve .line[style*='fill: var']", "the face of": "image" };
    for (const [words, selector] of Object.entries(marks)) {
      const node = all(chart, selector).at(-1);
      if (node) yield { node, name: `Click ${words} ${title}`, use: () => mouse(node, "click"), mayDoNothing: true };
    }
    const node = all(chart, ".object_grp").find((point) => point.__on?.some(({ name }) => name === "drag"));
    const drag = () => ["mousedown", "mousemove", "mouseup"].forEach((type, step) => mouse(node, type, step && 8));
    if (node) yield { node, name: `Drag a point of ${title}`, use: drag, mayDoNothing: true };
    for (const button of all(chart, "[data-figure$=png]")) yield clicked(button, "Download a figure");
  }

  const root = document.querySelector(scope);
  const controls = [
    ...all(root, ".cw-chart:not(.cw-multiples > .cw-chart ~ *)").flatMap((chart, position) => [...ofChart(chart, position)]),
    ...all(root, ".cw-table").flatMap((table) => [...ofTable(table)]),
    ...all(root, ".cw-field").flatMap((field) => [...ofField(field)]),
  ];
  // Buttons come last, since what they do is not put back.
  const untried = controls.filter(({ name }) => !tried.includes(name));
  return untried.find(({ putBack }) => putBack) ?? untried[0] ?? { name: null };
}
