// A chart as a file that stands alone: title, legend and plot, with the theme's colours written in.

const SVG = "http://www.w3.org/2000/svg";
const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap", "stroke-linejoin",
  "paint-order", "opacity", "font-family", "font-size", "font-weight", "text-anchor", "dominant-baseline", "display",
  "visibility", "image-rendering"];
const PNG_SCALE = 3;

function svgElement(tag, attributes, text = "") {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

async function dataUrl(url) {
  const blob = await (await fetch(url)).blob();
  return new Promise((resolve) => Object.assign(new FileReader(), { onload: (e) => resolve(e.target.result) }).readAsDataURL(blob));
}

async function paintedCopy(source) {
  const copy = source.cloneNode(true);
  const originals = source.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((node, index) => {
    const style = getComputedStyle(originals[index]);
    node.setAttribute("style", PAINT.map((name) => `${name}:${style.getPropertyValue(name)}`).join(";"));
  });
  for (const image of copy.querySelectorAll("image")) image.setAttribute("href", await dataUrl(image.getAttribute("href")));
  return copy;
}

/** Each line of a text node, as the browser has wrapped it. */
function textLines(node) {
  const range = document.createRange();
  const lines = [];
  for (const word of node.data.matchAll(/\S+\s*/g)) {
    range.setStart(node, word.index);
    range.setEnd(node, word.index + 1);
    const box = range.getBoundingClientRect();
    if (lines.at(-1)?.box.top === box.top) lines.at(-1).text += word[0];
    else lines.push({ box, text: word[0] });
  }
  return lines;
}

async function chartSvg(chart) {
  const frame = chart.getBoundingClientRect();
  const place = (box) => ({ x: box.left - frame.left, y: box.top - frame.top, width: box.width, height: box.height });
  const svg = svgElement("svg", { width: frame.width, height: frame.height, viewBox: `0 0 ${frame.width} ${frame.height}` });
  svg.append(svgElement("rect", { ...place(frame), fill: getComputedStyle(chart).backgroundColor }));

  for (const swatch of chart.querySelectorAll(".cw-swatch")) {
    const { color, borderRadius } = getComputedStyle(swatch);
    const box = place(swatch.getBoundingClientRect());
    const fill = { fill: color, "fill-opacity": getComputedStyle(swatch).opacity };
    svg.append(svgElement("rect", { ...box, ...fill, rx: parseFloat(borderRadius), "shape-rendering": "crispEdges" }));
  }
  for (const words of chart.querySelectorAll("h3, .cw-legend span:not(:has(*))")) {
    const { color, fontFamily, fontSize, fontWeight } = getComputedStyle(words);
    const font = { fill: color, "font-family": fontFamily, "font-size": fontSize, "font-weight": fontWeight };
    for (const { box, text } of words.firstChild ? textLines(words.firstChild) : []) {
      svg.append(svgElement("text", { x: place(box).x, y: place(box).y + 0.8 * box.height, ...font }, text));
    }
  }
  for (const layer of chart.querySelectorAll(".bqplot > svg")) {
    const copy = await paintedCopy(layer);
    copy.removeAttribute("style");
    for (const [name, value] of Object.entries(place(layer.getBoundingClientRect()))) copy.setAttribute(name, value);
    svg.append(copy);
  }
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

async function toPng(svg) {
  const image = element("img", { src: URL.createObjectURL(svg) });
  await image.decode();
  const canvas = element("canvas", { width: image.width * PNG_SCALE, height: image.height * PNG_SCALE });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

/** The button sits in the figure, so only a figure that is on screen can be exported. */
async function exportFigure(button) {
  const chart = button.closest(".cw-chart");
  const picture = button.closest("figure")?.querySelector("img");
  const svg = chart ? await chartSvg(chart) : await (await fetch(picture.src)).blob();
  const title = chart ? chart.querySelector("h3").textContent : picture.alt;
  const name = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 80);
  saveFile(`${name}.${button.dataset.export}`, button.dataset.export === "png" ? await toPng(svg) : svg);
}
