// A picture of where the misses are: each file's area is its mutants, and its shade the share that go unnoticed.

import { counted, h, number } from "./dom.js";
import { entriesOf, percent } from "./model.js";
import { toEntry } from "./routes.js";

const HEADING = 22;

/** Gives each entry a box within `box`, in rows that keep the boxes nearly square. */
function squarify(entries, box) {
  const placed = [];
  let { x, y, width, height } = box;
  let left = entries.reduce((sum, entry) => sum + entry.counts.scored, 0);
  for (let first = 0; first < entries.length; ) {
    const [side, scale] = [Math.min(width, height), (width * height) / left];
    const area = (at) => entries[at].counts.scored * scale;
    const worst = (sum, last) =>
      Math.max((side ** 2 * area(first)) / sum ** 2, sum ** 2 / (side ** 2 * area(last)));
    let [end, sum] = [first + 1, area(first)];
    while (end < entries.length && worst(sum + area(end), end) <= worst(sum, end - 1)) sum += area(end++);
    const [depth, isColumn] = [sum / side, width >= height];
    for (let along = 0; first < end; along += area(first++) / depth) {
      const length = area(first) / depth;
      const own = isColumn
        ? { x, y: y + along, width: depth, height: length }
        : { x: x + along, y, width: length, height: depth };
      placed.push([entries[first], own]);
      left -= entries[first].counts.scored;
    }
    if (isColumn) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return placed;
}

function tiles(folder, box) {
  const entries = entriesOf(folder).filter((entry) => entry.counts.scored > 0);
  entries.sort((a, b) => b.counts.scored - a.counts.scored);
  return squarify(entries, box).flatMap(([entry, own]) => {
    const { unnoticed, scored, score } = entry.counts;
    const { x, y, width, height } = own;
    const attributes = {
      href: toEntry(entry),
      title: `${entry.path}: ${number(unnoticed)} of ${counted(scored, "mutant")} unnoticed, score ${percent(score)}`,
      style: `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`,
      // The table below has the same links.
      tabindex: -1,
    };
    if (entry.isFolder && width > 110 && height > 80) {
      const inside = { x: x + 3, y: y + HEADING, width: width - 6, height: height - HEADING - 3 };
      return [h("a.tile.folder", attributes, entry.name), ...tiles(entry.path, inside)];
    }
    const shade = [0, 0.1, 0.25, 0.5].filter((limit) => unnoticed / scored > limit).length;
    const label = [
      h("b", {}, entry.name),
      h("span", {}, unnoticed ? `✗ ${number(unnoticed)} of ${number(scored)}` : "✓"),
    ];
    return [h(`a.tile.shade${shade}`, attributes, width > 44 && height > 24 && label)];
  });
}

export function redrawTreemap() {
  const element = document.querySelector(".treemap");
  const box = { x: 0, y: 0, width: element?.clientWidth, height: element?.clientHeight };
  element?.replaceChildren(...tiles(element.dataset.folder, box));
}

export function treemapKey() {
  const labels = ["none", "to 10%", "to 25%", "to 50%", "over 50%"];
  const swatches = labels.map((label, shade) => h("span", {}, h(`i.shade${shade}`), label));
  return h("p.key.quiet", {}, "Area: mutants. Unnoticed:", swatches);
}
