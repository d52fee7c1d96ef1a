// The run, as `html.rs` has embedded it.

import { byId } from "./dom.js";

export const run = JSON.parse(byId("run").textContent);

/** In the order of their claim on a reader's attention. Each has a sign, so that none needs its colour. */
export const VERDICTS = {
  missed: { sign: "✗", claim: "Tests pass even when", meaning: "The tests still pass" },
  uncovered: { sign: "∅", claim: "No test runs the code where", meaning: "No test runs it" },
  error: { sign: "!", claim: "It is not known what happens when", meaning: "It could not be judged" },
  caught: { sign: "✓", claim: "A test fails when", meaning: "A test fails" },
  timeout: { sign: "∞", claim: "The tests do not end when", meaning: "The tests do not end" },
  unviable: { sign: "⊘", claim: "The code does not compile when", meaning: "It does not compile" },
  ignored: { sign: "–", claim: "It was not tried what happens when", meaning: "It is left out" },
};
export const UNNOTICED = ["missed", "uncovered"];
export const needsWork = (mutant) => UNNOTICED.includes(mutant.verdict) || mutant.verdict === "error";

function readFile(script) {
  const [path, text, classes, rows] = JSON.parse(script.textContent);
  const file = { path, text, classes };
  file.mutants = rows.map(([id, [line, column, endLine, endColumn], named, reaching, tests]) => {
    const [verdict, operator, name, change, replacement, killer, tier, note] = named.map(
      (own) => run.texts[own],
    );
    const place = { file, name, line, column, endLine, endColumn };
    return { id, place, verdict, operator, change, replacement, killer, tier, note, reaching, tests };
  });
  return file;
}

export const files = Array.from(document.querySelectorAll("script.file"), readFile);
export const mutants = files.flatMap((file) => file.mutants);

export function tally(some) {
  const counts = Object.fromEntries(Object.keys(VERDICTS).map((verdict) => [verdict, 0]));
  for (const mutant of some) counts[mutant.verdict] += 1;
  const [noticed, unnoticed] = [counts.caught + counts.timeout, counts.missed + counts.uncovered];
  const scored = noticed + unnoticed;
  // As in report.json, rounding never makes a score perfect.
  const score = Math.min(Math.round((1000 * noticed) / scored) / 10, unnoticed ? 99.9 : 100);
  return { ...counts, noticed, unnoticed, scored, score: scored ? score : undefined };
}

export const percent = (score) => (score === undefined ? "n/a" : `${score.toFixed(1)}%`);

export const functionName = ({ name }) => name || "top level";

/** Mutants by file and function, in the order of their first ones. */
export function byFunction(some) {
  const groups = new Map();
  for (const mutant of some) {
    const key = `${mutant.place.file.path}\0${mutant.place.name}`;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(mutant);
  }
  return [...groups.values()];
}

/** The folders and files in `folder`, which is empty or ends with `/`. A folder that holds only another joins it. */
export function entriesOf(folder) {
  const groups = new Map();
  for (const file of files.filter((own) => own.path.startsWith(folder))) {
    const [name] = file.path.slice(folder.length).match(/^[^/]*\/?/);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(file);
  }
  return Array.from(groups, ([name, inside]) => {
    const isFolder = name.endsWith("/");
    const path = isFolder ? sharedFolder(inside) : folder + name;
    return {
      name: path.slice(folder.length),
      path,
      isFolder,
      counts: tally(inside.flatMap((own) => own.mutants)),
    };
  });
}

export function sharedFolder(some) {
  let shared = some[0]?.path.replace(/[^/]*$/, "") ?? "";
  for (const { path } of some) while (!path.startsWith(shared)) shared = shared.replace(/[^/]*\/$/, "");
  return shared;
}

/** A file's lines, each with its text and the stretches that are highlighted. */
export function linesOf(file) {
  if (file.lines) return file.lines;
  const stretches = file.classes.matchAll(/([a-z])(\d+)/g);
  let [kind, left] = ["p", 0];
  file.lines = Array.from(file.text.matchAll(/([^\r\n]*)(\r\n|\r|\n|$)/g), ([whole, text]) => {
    const parts = [];
    for (let at = 0; at < whole.length; ) {
      if (left === 0) {
        const next = stretches.next().value ?? [0, "p", Infinity];
        [kind, left] = [next[1], Number(next[2])];
      }
      const length = Math.min(left, whole.length - at);
      if (kind !== "p") parts.push({ start: at, end: at + length, kind });
      [at, left] = [at + length, left - length];
    }
    return { text, parts };
  });
  if (file.lines.at(-1).text === "") file.lines.pop();
  return file.lines;
}
