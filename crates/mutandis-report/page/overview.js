// The first view: the verdicts, the trend, and a folder's files.

import { byId, h, number } from "./dom.js";
import {
  byFunction,
  entriesOf,
  files,
  functionName,
  mutants,
  percent,
  run,
  sharedFolder,
  tally,
  UNNOTICED,
  VERDICTS,
} from "./model.js";
import { breadcrumbs, pill, toEntry, toList, toMutant } from "./routes.js";
import { redrawTreemap, treemapKey } from "./treemap.js";

const COLUMNS = [
  ["Score", "score"],
  ["Missed", "missed"],
  ["Uncovered", "uncovered"],
  ["Noticed", "noticed"],
];

export function showHeadline() {
  const counts = tally(mutants);
  const item = (verdict) => {
    const [meaning, count] = [
      h("small.quiet", {}, VERDICTS[verdict].meaning),
      h("b", {}, number(counts[verdict])),
    ];
    return h("li", {}, h("a", { href: toList({ verdict }) }, pill(verdict), meaning, count));
  };
  const shown = Object.keys(VERDICTS).filter(
    (own) => counts[own] > 0 || [...UNNOTICED, "caught"].includes(own),
  );
  byId("verdicts").replaceChildren(...shown.map(item));
  if (run.trend.length > 1) byId("trend").replaceChildren(trendChart());
}

function trendChart() {
  const levels = [...run.trend.map(([, score]) => score), run.threshold];
  const [low, high] = [Math.min(...levels) - 1, Math.max(...levels) + 1];
  const x = (at) => 6 + (at * 252) / (run.trend.length - 1);
  const y = (score) => 76 - ((score - low) * 70) / (high - low);
  const point = ([time, score], at) => {
    const label = `${percent(score)} on ${new Date(time * 1000).toLocaleString()}`;
    return h(
      "circle",
      { cx: x(at), cy: y(score), r: at === run.trend.length - 1 ? 4 : 2.5 },
      h("title", {}, label),
    );
  };
  return h(
    "svg",
    {
      viewBox: "0 0 300 82",
      role: "img",
      "aria-label": `Scores: ${levels.slice(0, -1).map(percent).join(", ")}`,
    },
    h("line", { x1: 0, x2: 266, y1: y(run.threshold), y2: y(run.threshold) }),
    h("text", { x: 270, y: y(run.threshold) + 4 }, `${run.threshold}%`),
    h("polyline", { points: run.trend.map(([, score], at) => `${x(at)},${y(score)}`).join(" ") }),
    run.trend.map(point),
  );
}

export function showFolder(path) {
  const shared = sharedFolder(files);
  const folder = shared.startsWith(path) ? shared : path;
  const [picture, entries] = [h("div.treemap", { "data-folder": folder }), entriesOf(folder)];
  if (entries.length === 0)
    return byId("folder").replaceChildren(h("p.card", {}, "There are no mutants here."));
  const map = h(
    "section.card",
    {},
    h("h2", {}, "Where the misses are"),
    breadcrumbs(folder),
    picture,
    treemapKey(),
  );
  byId("folder").replaceChildren(
    h("div.pair", {}, map, worstFunctions(folder)),
    h("section.card", {}, table(entries)),
  );
  redrawTreemap();
}

function worstFunctions(folder) {
  const unnoticed = mutants.filter(
    (own) => UNNOTICED.includes(own.verdict) && own.place.file.path.startsWith(folder),
  );
  const worst = byFunction(unnoticed).sort((a, b) => b.length - a.length);
  const item = ([first, ...rest]) => {
    const { file, line } = first.place;
    const where = h("small.quiet", {}, `${file.path.split("/").at(-1)}:${line}`);
    const name = h("span", {}, h("code", {}, functionName(first.place)), where);
    return h(
      "li",
      {},
      h("a", { href: toMutant(first) }, name, h("span.pill.missed", {}, `✗ ${number(rest.length + 1)}`)),
    );
  };
  return h(
    "section.card.worst",
    {},
    h("h2", {}, "Start here"),
    worst.length
      ? h("ol", {}, worst.slice(0, 8).map(item))
      : h("p", {}, "✓ The tests notice every mutant here."),
    worst.length > 0 &&
      h("a", { href: toList({ in: folder }) }, `Work through all ${number(unnoticed.length)} →`),
  );
}

/** Without a column to sort by, those with the most unnoticed mutants come first. */
function table(entries, column = "unnoticed", sign = -1) {
  const value = (entry) => (column === "name" ? entry.name : (entry.counts[column] ?? 101));
  entries.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));
  const heading = ([label, key]) => {
    const sort = () => {
      const sorted = table(entries, key, key === column ? -sign : ["name", "score"].includes(key) ? 1 : -1);
      element.replaceWith(sorted);
      sorted.querySelector("[aria-sort] button").focus();
    };
    const order = key === column && (sign > 0 ? "ascending" : "descending");
    return h(
      "th",
      { scope: "col", "aria-sort": order },
      h("button", { type: "button", onclick: sort }, label),
    );
  };
  const row = (entry) => {
    const { counts } = entry;
    const share = (key) => h(`i.${key}`, { style: `flex: ${counts[key]}` });
    const bar = h("span.bar", { "aria-hidden": true }, ["noticed", ...UNNOTICED].map(share));
    const cells = COLUMNS.slice(1).map(([, key]) =>
      h(counts[key] ? "td" : "td.quiet", {}, number(counts[key])),
    );
    const name = h("th", { scope: "row" }, h("a", { href: toEntry(entry) }, entry.name));
    return h("tr", {}, name, h("td", {}, bar, h("span.percent", {}, percent(counts.score))), cells);
  };
  const head = h("thead", {}, h("tr", {}, [["File or folder", "name"], ...COLUMNS].map(heading)));
  const element = h("table", {}, head, h("tbody", {}, entries.map(row)));
  return element;
}
