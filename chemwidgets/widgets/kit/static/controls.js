// Each kind of field makes its elements once, and returns them with a function that updates them.

const SLIDER_STEPS = 200;

function labelled(control, ...extras) {
  const name = element("span", { className: "cw-label" });
  const root = element("div", {}, element("label", {}, name, control), ...extras);
  return { root, name };
}

function showValue(box, text) {
  if (!box.dataset.typing && box.value !== text) box.value = text;
}

/** A box that the kernel does not overwrite while someone is typing in it. */
function typingBox(tag, onChange) {
  const box = element(tag, { spellcheck: false });
  box.oninput = () => (box.dataset.typing = "yes");
  box.onblur = () => {
    if (!box.dataset.typing) return;
    delete box.dataset.typing;
    onChange(box);
  };
  box.addEventListener("keydown", (event) => event.key === "Enter" && tag === "input" && box.onblur());
  return box;
}

function numberBox(field) {
  const box = typingBox("input", () => field.send(box.value.trim() || null));
  box.inputMode = "decimal";
  return box;
}

const numberText = (value) => (value === null ? "" : String(Number(value.toPrecision(6))));

function wordsField(tag) {
  const root = element(tag);
  return { root, update: (spec) => setText(root, spec.label) };
}

function buttonField(onClick, ...extras) {
  const button = element("button", { onclick: onClick });
  const update = (spec) => {
    setText(button, spec.label);
    patch(button, { className: spec.primary ? "cw-button cw-primary" : "cw-button" });
  };
  return { root: element("div", {}, button, ...extras), update };
}

function optionButtons(field, isOn) {
  const name = element("span", { className: "cw-label" });
  const group = element("div", { role: "group" });
  const make = () => element("button", { onclick: (event) => field.send(event.target.textContent) });
  const update = (spec) => {
    setText(name, spec.label);
    group.setAttribute("aria-label", spec.label);
    resize(group, spec.options.length, make).forEach((button, index) => {
      setText(button, spec.options[index]);
      if (spec.tips?.[index]) button.title = spec.tips[index];
      else button.removeAttribute("title");
      patch(button, { ariaPressed: String(isOn(spec.value, spec.options[index])) });
    });
  };
  return { root: element("div", {}, name, group), update };
}

const KINDS = {
  Heading: () => wordsField("h3"),
  Note: () => wordsField("p"),
  Button: (field) => buttonField(() => field.send(null)),
  Download: (field) => buttonField(() => field.send(null)),
  Segments: (field) => optionButtons(field, (value, option) => value === option),
  Chips: (field) => optionButtons(field, (value, option) => value.includes(option)),

  ProgressBar() {
    const bar = element("progress");
    const { root, name } = labelled(bar);
    const update = (spec) => {
      setText(name, spec.label);
      if (spec.fraction > 0) bar.value = spec.fraction;
      else bar.removeAttribute("value");
    };
    return { root, update };
  },

  Checkbox(field) {
    const box = element("input", { type: "checkbox", onchange: () => field.send(box.checked) });
    const { root, name } = labelled(box);
    return { root, update: (spec) => (setText(name, spec.label), (box.checked = spec.value)) };
  },

  TextBox(field) {
    const box = typingBox(field.spec.lines > 1 ? "textarea" : "input", () => field.send(box.value));
    if (field.spec.secret) Object.assign(box, { type: "password", autocomplete: "off" });
    box.addEventListener("input", () => field.spec.live && field.send(box.value, { latestOnly: true }));
    const { root, name } = labelled(box);
    const update = (spec) => {
      setText(name, spec.label);
      patch(box, { placeholder: spec.placeholder, rows: spec.lines });
      showValue(box, spec.value);
    };
    return { root, update };
  },

  Number(field) {
    const box = numberBox(field);
    const { root, name } = labelled(box);
    return { root, update: (spec) => (setText(name, spec.label), showValue(box, numberText(spec.value))) };
  },

  Slider(field) {
    const box = numberBox(field);
    const range = element("input", { type: "range" });
    const { root, name } = labelled(box, range);
    range.oninput = () => {
      const { log, low, high } = field.spec;
      const rounded = log ? Number((10 ** range.valueAsNumber).toPrecision(3)) : range.valueAsNumber;
      const value = Math.min(Math.max(rounded, low), high);
      box.value = numberText(value);
      field.send(value, { latestOnly: true });
    };
    const update = (spec) => {
      const place = spec.log ? Math.log10 : Number;
      const span = place(spec.high) - place(spec.low);
      setText(name, spec.label);
      range.setAttribute("aria-label", `${spec.label} slider`);
      const step = spec.step ?? (spec.whole && !spec.log ? 1 : Number((span / SLIDER_STEPS).toPrecision(12)));
      patch(range, { min: `${place(spec.low)}`, max: `${place(spec.high)}`, step: `${step}` });
      range.value = place(spec.value);
      showValue(box, numberText(spec.value));
    };
    return { root, update };
  },

  Select(field) {
    const list = element("select", { onchange: () => field.send(list.value) });
    const { root, name } = labelled(list);
    const update = (spec) => {
      const options = spec.value === null ? [`${spec.label}…`, ...spec.options] : spec.options;
      setText(name, spec.label);
      list.setAttribute("aria-label", spec.label);
      resize(list, options.length, () => element("option")).forEach((option, index) => {
        setText(option, options[index]);
        patch(option, { value: options[index], hidden: spec.value === null && index === 0 });
      });
      patch(list, { value: spec.value ?? options[0] });
    };
    return { root, update };
  },

  Upload(field) {
    const input = element("input", { type: "file", hidden: true, "aria-label": `${field.spec.label} file` });
    input.onchange = () => {
      if (input.files.length) field.upload([...input.files]);
      input.value = ""; // so that the same file can be chosen again
    };
    const { root, update } = buttonField(() => input.click(), input);
    return { root, update: (spec) => (update(spec), (input.multiple = spec.multiple)) };
  },

  Paste(field) {
    const box = element("input", { placeholder: field.spec.label, "aria-label": field.spec.label });
    box.oninput = () => (box.value = "");
    box.onpaste = (event) => {
      event.preventDefault();
      field.upload([new File([event.clipboardData.getData("text/plain")], "the pasted cells")]);
    };
    return { root: element("div", {}, box), update() {} };
  },
};

export default widget((model, el, signal) => {
  const fields = new Map();
  const heldBack = new Map();
  const talk = conversation(model, el, signal, onAnswer);

  function makeField(spec) {
    const field = {
      spec,
      // A drag sends its next value only once the last is drawn, so the picture never trails the hand.
      send(value, { latestOnly = false } = {}) {
        heldBack.delete(spec.key);
        if (latestOnly && talk.unanswered) heldBack.set(spec.key, value);
        else talk.post({ key: spec.key, value });
      },
      upload: (files) =>
        sendFiles((message, buffers) => talk.post({ key: spec.key, ...message }, buffers), files, field.spec.max_bytes),
    };
    Object.assign(field, KINDS[spec.kind](field));
    field.root.takeFiles = field.upload; // for a drop
    field.root.classList.add("cw-field", `cw-field-${spec.kind.toLowerCase()}`);
    return field;
  }

  function draw() {
    const specs = model.get("specs");
    const kinds = new Map(specs.map((spec) => [spec.key, spec.kind]));
    for (const [key, field] of fields) {
      if (kinds.get(key) !== field.spec.kind) field.root.remove(), fields.delete(key);
    }
    specs.forEach((spec, index) => {
      const isNew = !fields.has(spec.key);
      if (isNew) fields.set(spec.key, makeField(spec));
      const field = Object.assign(fields.get(spec.key), { spec });
      // While answers are due, these values are older than what the user has since set.
      if (isNew || !talk.unanswered || !["Slider", "TextBox"].includes(spec.kind)) field.update(spec);
      patch(field.root, { title: spec.help });
      field.root.querySelectorAll("input,select,button,textarea").forEach((node) => patch(node, { disabled: spec.disabled }));
      if (el.children[index] !== field.root) el.insertBefore(field.root, el.children[index] ?? null);
    });
  }

  function onAnswer() {
    for (const [key, value] of heldBack) talk.post({ key, value });
    heldBack.clear();
    if (!talk.unanswered) draw();
  }

  listen(model, "change:specs", draw, signal);
  draw();
});
