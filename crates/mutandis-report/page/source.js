// A file, highlighted, with its mutants marked in place.

import { showDetail } from "./detail.js";
import { byId, h, number, whenNear } from "./dom.js";
import { linesOf, needsWork, percent, tally, VERDICTS } from "./model.js";
import { breadcrumbs, noteAddress, toList, toMutant } from "./routes.js";

const LINES_PER_CHUNK = 100;
/** Beyond these, a chunk is drawn when it comes near the screen. */
const EAGER_CHUNKS = 20;
const ORDER = Object.keys(VERDICTS);

/** Gives the view's `step` and `selected`, for the keyboard. */
export function showSource(file, wanted) {
  const lines = linesOf(file);
  const byLine = lines.map(() => []);
  for (const mutant of file.mutants) byLine[mutant.place.line - 1]?.push(mutant);
  const rows = [];
  let selected;

  const row = (at) => {
    rows[at] = lineRow(lines[at], at + 1, byLine[at], selected, select);
    return rows[at];
  };
  const chunks = Array.from({ length: Math.ceil(lines.length / LINES_PER_CHUNK) }, (_, index) => {
    const first = index * LINES_PER_CHUNK;
    const count = Math.min(LINES_PER_CHUNK, lines.length - first);
    const element = h("div.chunk", { style: `--lines: ${count}` });
    const fill = () =>
      element.firstChild || element.append(...Array.from({ length: count }, (_, at) => row(first + at)));
    if (index < EAGER_CHUNKS) fill();
    else whenNear(element, fill);
    return { element, fill };
  });

  function select(mutant, block = "nearest") {
    const before = selected;
    selected = mutant;
    chunks[Math.floor((mutant.place.line - 1) / LINES_PER_CHUNK)].fill();
    for (const { place } of [before, mutant].filter(Boolean)) {
      for (let at = place.line - 1; at < place.endLine; at++) rows[at]?.replaceWith(row(at));
    }
    showDetail(mutant);
    noteAddress(toMutant(mutant));
    const own = rows[mutant.place.line - 1];
    own.querySelector("[aria-pressed=true]").focus({ preventScroll: true });
    own.scrollIntoView({ block, inline: "start" });
  }

  function step(by, isAny) {
    const start = selected ? file.mutants.indexOf(selected) : by > 0 ? -1 : file.mutants.length;
    const onward = by > 0 ? file.mutants.slice(start + 1) : file.mutants.slice(0, start).reverse();
    const next = onward.find((mutant) => isAny || needsWork(mutant));
    if (next) select(next, "center");
  }

  const counts = tally(file.mutants);
  const misses = h("a", { href: toList({ in: file.path }) }, `${number(counts.unnoticed)} unnoticed`);
  const stepper = (label, by) => h("button", { type: "button", onclick: () => step(by) }, label);
  const facts = h("span.quiet", {}, `${percent(counts.score)} · `, misses);
  byId("pane").replaceChildren(
    h("div.toolbar", {}, breadcrumbs(file.path), facts, stepper("↑ Previous", -1), stepper("↓ Next miss", 1)),
    h(
      "div.source",
      {},
      chunks.map((chunk) => chunk.element),
    ),
  );
  if (wanted) select(wanted, "center");
  else showDetail();
  return { step, selected: () => selected };
}

/** Where a mutant is on one of its lines. */
function stretchOn(line, text, { place }) {
  const start = line === place.line ? place.column - 1 : text.search(/\S|$/);
  return { start, end: line === place.endLine ? place.endColumn - 1 : text.length };
}

function lineRow({ text, parts }, line, starting, selected, select) {
  const marks = starting.map((mutant) => ({ mutant, ...stretchOn(line, text, mutant) }));
  // Where marks overlap, the verdict that matters most shows, and then the narrowest.
  const rank = ({ mutant }) => ORDER.indexOf(mutant.verdict);
  marks.sort((a, b) => rank(a) - rank(b) || a.end - a.start - (b.end - b.start));
  const isChosen = selected && selected.place.line <= line && line <= selected.place.endLine;
  const chosen = isChosen ? [stretchOn(line, text, selected)] : [];

  const edges = [...parts, ...marks, ...chosen].flatMap(({ start, end }) => [start, end]);
  const cuts = [...new Set([0, text.length, ...edges])]
    .filter((at) => at <= text.length)
    .sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, index) => {
    const holds = (own) => own.start <= cuts[index] && end <= own.end;
    const here = marks.filter(holds).map((mark) => mark.mutant);
    const classes = [parts.find(holds)?.kind, chosen.some(holds) && "chosen", here[0]?.verdict].filter(
      Boolean,
    );
    const piece = text.slice(cuts[index], end);
    if (here.length === 0) return classes.length ? h(`span.${classes.join(".")}`, {}, piece) : piece;
    const next = here[(here.indexOf(selected) + 1) % here.length];
    return h(
      `mark.${classes.join(".")}`,
      { onclick: () => select(next), title: `${next.verdict}: ${next.change}` },
      piece,
    );
  });
  const sign = (mutant) => {
    const label = `${mutant.verdict}: ${mutant.change}`;
    const attributes = {
      type: "button",
      title: label,
      "aria-label": label,
      "aria-pressed": `${mutant === selected}`,
    };
    return h(
      `button.sign.${mutant.verdict}`,
      { ...attributes, onclick: () => select(mutant) },
      VERDICTS[mutant.verdict].sign,
    );
  };
  const worst = marks[0] && needsWork(marks[0].mutant) ? marks[0].mutant.verdict : "";
  const gutter = h("span.gutter", {}, h("b", {}, VERDICTS[worst]?.sign), line);
  return h(`div.line.${worst}`, {}, gutter, h("code", {}, pieces), h("span.signs", {}, starting.map(sign)));
}
