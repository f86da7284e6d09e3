// One page of a table. Cells are kept between updates, so the focus stays where the user put it.

function pastedBlock(text) {
  return text.replace(/\r?\n$/, "").split(/\r?\n/).map((line) => line.split("\t"));
}

// A wordy cell gets room, or on a phone it would be a word wide and many lines tall.
const cellClasses = (isNumeric, text) => `${isNumeric ? "cw-numeric" : ""} ${text.length > 24 ? "cw-wordy" : ""}`;

export default widget((model, el, signal) => {
  const { post } = conversation(model, el, signal);
  const page = () => model.get("page");
  const link = (text, onclick) => element("button", { className: "cw-link", textContent: text, onclick });
  const turn = (pages) => post({ type: "page", row: page().first + pages * page().size });
  const edit = (row, column, block) => post({ type: "edit", row: page().first + row, column, block });

  const title = element("h3");
  const place = element("span", { className: "cw-label" });
  const [back, forward] = [link("Previous", () => turn(-1)), link("Next", () => turn(1))];
  const addRow = link("Add a row", () => edit(page().rows - page().first, 0, [[""]]));
  const downloads = ["csv", "xlsx"].map((type) => link(type.toUpperCase(), () => post({ type })));
  const head = element("tr");
  const body = element("tbody");
  el.append(
    element("div", { className: "cw-card-title" }, title, place, back, forward, addRow, ...downloads),
    element("div", { className: "cw-scroll", tabIndex: 0 }, element("table", {}, element("thead", {}, head), body)),
  );

  function makeInput(row, column) {
    const input = element("input", { spellcheck: false, size: 1 });
    input.onblur = () => {
      if (input.value === input.defaultValue) return;
      edit(row, column, [[input.value]]);
      input.defaultValue = input.value;
      setTimeout(draw, 1500); // puts back a value that was refused
    };
    input.onpaste = (event) => {
      const text = event.clipboardData.getData("text/plain");
      if (!/[\t\n]/.test(text)) return;
      event.preventDefault();
      edit(row, column, pastedBlock(text));
    };
    input.onkeydown = (event) => {
      const step = { Enter: 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      input.blur(); // which sends the edit, in the last row too
      (body.rows[row + step]?.cells[column + 1].firstChild ?? input).focus();
    };
    return input;
  }

  function drawInput(cell, row, column, text) {
    if (cell.firstChild?.tagName !== "INPUT") cell.replaceChildren(makeInput(row, column));
    const input = cell.firstChild;
    patch(input, { ariaLabel: `${page().columns[column]}, row ${page().headers[row]}` });
    patch(input.style, { minWidth: `${Math.min(text.length, 30) + 2}ch` });
    if (input !== document.activeElement || input.defaultValue !== text) patch(input, { defaultValue: text, value: text });
  }

  function makeRow(row) {
    const click = () => page().clickable && post({ type: "click", row: page().first + row });
    const line = element("tr");
    line.addEventListener("click", click);
    line.addEventListener("keydown", (event) => event.key === "Enter" && click());
    return line;
  }

  function draw() {
    const { columns, numeric, headers, cells, muted, first, size, rows, editable, clickable } = page();
    if (!columns) return;
    setText(title, page().title);
    const more = page().moreColumns ? `, and ${page().moreColumns} more columns in the download` : "";
    setText(place, (rows > size ? `Rows ${first + 1} to ${first + cells.length} of ${rows}` : `${rows} ${rows === 1 ? "row" : "rows"}`) + more);
    Object.assign(back, { hidden: rows <= size, disabled: first === 0 });
    Object.assign(forward, { hidden: rows <= size, disabled: first + size >= rows });
    addRow.hidden = !(editable && page().grows);
    downloads.forEach((button) => button.setAttribute("aria-label", `Download ${page().title} as ${button.textContent}`));
    resize(head, columns.length + 1, () => element("th", { scope: "col" })).forEach((cell, index) => {
      setText(cell, index ? columns[index - 1] : page().corner);
      patch(cell, { className: cellClasses(numeric[index - 1], cell.textContent) });
    });
    resize(body, cells.length, makeRow).forEach((line, row) => {
      const className = `${muted[row] ? "cw-muted-row" : ""} ${clickable ? "cw-clickable" : ""}`;
      patch(line, { className, tabIndex: clickable ? 0 : -1 });
      const make = (index) => (index ? element("td") : element("th", { scope: "row" }));
      const [header, ...rest] = resize(line, columns.length + 1, make);
      setText(header, headers[row]);
      rest.forEach((cell, column) => {
        patch(cell, { className: cellClasses(numeric[column], editable ? "" : cells[row][column]) });
        if (editable) drawInput(cell, row, column, cells[row][column]);
        else setText(cell, cells[row][column]);
      });
    });
  }

  listen(model, "change:page", draw, signal);
  draw();
});
