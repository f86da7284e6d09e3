// For each slider, scrolls each result to the top and the slider into view, and sees how much of the result is left.
() => {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
  const pictures = shown(".cw-body :is(.bqplot, .cw-pictures img)");
  const results = pictures.length ? pictures : shown(".cw-body :is(.cw-stats, .cw-finding, .cw-table)");
  const isSeen = (node, share) => {
    const box = node.getBoundingClientRect();
    return node.contains(document.elementFromPoint(box.left + box.width / 2, box.top + share * box.height));
  };
  const together = (slider, result) => {
    result.scrollIntoView({ block: "start" });
    slider.scrollIntoView({ block: "nearest" });
    return isSeen(slider, 0.5) && isSeen(result, 0.2) && isSeen(result, 0.6);
  };
  const blind = shown(".cw-body [type=range]").filter((slider) => !results.some((result) => together(slider, result)));
  scrollTo(0, 0);
  return blind.map((slider) => slider.ariaLabel);
}
