// All that is known of one mutant, and what to do about it.

import { byId, counted, h } from "./dom.js";
import { functionName, linesOf, needsWork, run, VERDICTS } from "./model.js";
import { pill, toMutant } from "./routes.js";

const MOST_LINES = 12;
const DIAGNOSES = {
  unreached: "No test reaches it.",
  "same-value": "The mutant gave the same value on every input seen.",
  unchecked: "The changed code made a difference, and no test checked it.",
  unknown: "Its values could not be watched, or not compared.",
  caught: "The tests caught it when it was explained.",
  unviable: "It does not compile.",
};

export const explainCommand = (mutant) => `mutandis explain ${mutant.id}`;

export function showDetail(mutant) {
  byId("work").classList.toggle("open", Boolean(mutant));
  if (!mutant) {
    const keys = h("p.quiet", {}, h("kbd", {}, "j"), " and ", h("kbd", {}, "k"), " step through the misses.");
    return byId("detail").replaceChildren(
      h("div.hint", {}, h("p", {}, "Choose a mutant to see its change."), keys),
    );
  }
  const { place, verdict } = mutant;
  const close = h(
    "button.close",
    { type: "button", "aria-label": "Close", onclick: () => showDetail() },
    "×",
  );
  const parts = [
    h("p.tags", {}, pill(verdict), h("span.quiet", {}, mutant.operator), close),
    h("h2", {}, `${VERDICTS[verdict].claim} `, h("code", {}, mutant.change)),
    h(
      "p.quiet",
      {},
      h("a", { href: toMutant(mutant) }, `${place.file.path}:${place.line}`),
      ` in ${functionName(place)}`,
    ),
    diff(mutant),
    mutant.note && section(verdict === "ignored" ? "Ignored by" : "Cause", h("p.note", {}, mutant.note)),
    mutant.killer && section("Caught by", names([mutant.killer])),
    coveringTests(mutant),
    needsWork(mutant) && Object.hasOwn(run.evidence, mutant.id) && evidence(run.evidence[mutant.id]),
    section(
      "Commands",
      copyable(explainCommand(mutant)),
      copyable(`mutandis verify ${mutant.id}`),
      copyable(`mutandis ignore ${mutant.id} --reason "…"`, `mutandis ignore ${mutant.id} --reason ""`),
    ),
    section("Link", copyable(toMutant(mutant), new URL(toMutant(mutant), location.href).href)),
    mutant.tier && h("p.quiet", {}, `Judged in the ${mutant.tier} tier.`),
  ];
  byId("detail").replaceChildren(...parts.filter(Boolean));
}

const section = (title, ...children) => h("section", {}, h("h3", {}, title), children);

const names = (all) =>
  h(
    "ul.names",
    {},
    all.map((name) => h("li", {}, h("code", {}, name))),
  );

function diff({ place, replacement }) {
  const lines = linesOf(place.file)
    .slice(place.line - 1, place.endLine)
    .map((line) => line.text);
  // An edit may end with its file's last line break.
  if (lines.length <= place.endLine - place.line) lines.push("");
  const [before, after] = [lines[0].slice(0, place.column - 1), lines.at(-1).slice(place.endColumn - 1)];
  const whole = lines.join("\n");
  const indent = before.match(/^[ \t]*/)[0];
  const side = (tag, sign, code) => {
    const own = code
      .split(/\r\n|\r|\n/)
      .map((line, at) => (at && line.startsWith(indent) ? line.slice(indent.length) : line));
    const shown = own.length > MOST_LINES ? [...own.slice(0, MOST_LINES - 2), "…", own.at(-1)] : own;
    const text = h("code", {}, before.slice(indent.length), h("mark", {}, shown.join("\n")), after);
    return h(tag, {}, h("b", { "aria-hidden": true }, sign), text);
  };
  const original = whole.slice(before.length, whole.length - after.length);
  return h("div.diff", {}, side("del", "−", original), side("ins", "+", replacement));
}

function coveringTests({ reaching, tests, verdict }) {
  if (reaching === null || verdict === "uncovered") return undefined;
  if (reaching === 0) return section("Tests", h("p", {}, "It runs outside any one test, as at load time."));
  const more = reaching > tests.length && h("p.quiet", {}, `…and ${reaching - tests.length} more.`);
  return section(`Reached by ${counted(reaching, "test")}`, names(tests.map((own) => run.texts[own])), more);
}

function evidence({ diagnosis, difference, inputs, needed, suggestion }) {
  const test = suggestion && [...suggestion.imports, suggestion.code].join("\n");
  return section(
    "Evidence",
    h("p", {}, DIAGNOSES[diagnosis]),
    difference &&
      h(
        "p",
        {},
        "Today ",
        h("code", {}, difference.today),
        ", with the mutant ",
        h("code", {}, difference.mutated),
      ),
    inputs.length > 0 && [h("p.quiet", {}, "Inputs seen"), names(inputs.slice(0, 5))],
    needed && h("p", {}, needed),
    suggestion && [h("p.quiet", {}, `A test for ${suggestion.file} that catches it`), copyable(test)],
  );
}

function copyable(shown, text = shown) {
  const press = () => {
    copy(text);
    button.textContent = "Copied";
    setTimeout(() => button.replaceChildren("Copy"), 1500);
  };
  const button = h("button", { type: "button", "aria-label": `Copy ${shown}`, onclick: press }, "Copy");
  return h("div.copyable", {}, h("code", {}, shown), button);
}

/** A page from a CI server without TLS has no `navigator.clipboard`. */
export function copy(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  document.execCommand("copy");
  document.removeEventListener("copy", fill);
}
