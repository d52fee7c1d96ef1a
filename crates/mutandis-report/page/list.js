// The mutants to work through, by function.

import { showDetail } from "./detail.js";
import { byId, counted, h, number, whenNear } from "./dom.js";
import { byFunction, functionName, linesOf, mutants, run, tally, UNNOTICED, VERDICTS } from "./model.js";
import { noteAddress, pill, toFile, toList } from "./routes.js";

const ROWS_AT_ONCE = 150;

const verdictsOf = ({ verdict }) => verdict?.split(",") ?? [...UNNOTICED, "error"];

const codeOf = ({ place }) => linesOf(place.file)[place.line - 1]?.text.trim() ?? "";

function matching(filters) {
  const [verdicts, words] = [verdictsOf(filters), filters.text?.toLowerCase().match(/\S+/g) ?? []];
  const says = (mutant) => {
    const { id, place, change, operator, killer, tests } = mutant;
    const fields = [id, place.file.path, place.name, change, operator, killer, codeOf(mutant)];
    mutant.searched ??= [...fields, ...tests.map((own) => run.texts[own])].join("\n").toLowerCase();
    return words.every((word) => mutant.searched.includes(word));
  };
  const passes = (mutant) =>
    verdicts.includes(mutant.verdict) &&
    (!filters.operator || mutant.operator === filters.operator) &&
    mutant.place.file.path.startsWith(filters.in ?? "") &&
    (words.length === 0 || says(mutant));
  return mutants.filter(passes);
}

/** Gives the view's `step` and `selected`, for the keyboard. */
export function showList(filters) {
  const [results, status] = [h("div.results"), h("span.quiet.status", { role: "status" })];
  let [shown, rows, selected] = [[], [], undefined];

  function addRows(least) {
    const end = Math.min(shown.length, Math.max(least, rows.length + ROWS_AT_ONCE));
    for (const [mutant, group] of shown.slice(rows.length, end)) {
      const at = rows.length;
      rows.push(mutantRow(mutant, () => select(at)));
      results.append(...(mutant === group[0] ? [groupHeading(group)] : []), rows[at]);
    }
    if (rows.length < shown.length) whenNear(rows.at(-1), () => addRows(0));
  }

  function select(at) {
    if (!shown[at]) return;
    if (at >= rows.length) addRows(at + 1);
    rows[selected]?.removeAttribute("aria-current");
    selected = at;
    rows[at].setAttribute("aria-current", "true");
    rows[at].focus({ preventScroll: true });
    rows[at].scrollIntoView({ block: "nearest" });
    showDetail(shown[at][0]);
    update({ id: shown[at][0].id });
  }

  function update(changed) {
    Object.assign(filters, changed);
    noteAddress(toList(filters));
  }

  function filter(changed) {
    update(changed);
    const groups = byFunction(matching(filters));
    [shown, rows, selected] = [
      groups.flatMap((group) => group.map((mutant) => [mutant, group])),
      [],
      undefined,
    ];
    status.textContent = `${counted(shown.length, "mutant")} in ${counted(groups.length, "function")}`;
    results.replaceChildren(...(shown.length ? [] : [h("p.hint", {}, "No mutant matches.")]));
    addRows(0);
    showDetail();
  }

  const toolbar = h(
    "div.toolbar",
    {},
    controls(filters, (changed) => filter({ ...changed, id: "" })),
    status,
  );
  byId("pane").replaceChildren(toolbar, results);
  filter({});
  select(shown.findIndex(([mutant]) => mutant.id === filters.id));
  return { step: (by) => select((selected ?? -1) + by), selected: () => shown[selected]?.[0] };
}

function controls(filters, change) {
  const counts = tally(mutants);
  const search = h("input", {
    id: "search",
    type: "search",
    placeholder: "Search code, files and tests  ( / )",
    "aria-label": "Search",
    value: filters.text,
    oninput: () => change({ text: search.value }),
  });
  const option = (name) => h("option", { selected: name === filters.operator }, name);
  const operators = h(
    "select",
    { "aria-label": "Operator", onchange: () => change({ operator: operators.value }) },
    h("option", { value: "" }, "All operators"),
    [...new Set(mutants.map((mutant) => mutant.operator))].sort().map(option),
  );
  const toggle = (verdict) => {
    const flip = ({ target }) => {
      const others = verdictsOf(filters).filter((own) => own !== verdict && counts[own] > 0);
      change({ verdict: [...others, ...(target.checked ? [verdict] : [])].join(",") || "none" });
    };
    const box = h("input", {
      type: "checkbox",
      checked: verdictsOf(filters).includes(verdict),
      onchange: flip,
    });
    return h("label", {}, box, pill(verdict), number(counts[verdict]));
  };
  const widen = ({ target }) => {
    target.remove();
    change({ in: "" });
  };
  const within = filters.in && h("button", { type: "button", onclick: widen }, `In ${filters.in} ×`);
  const verdicts = Object.keys(VERDICTS).filter((verdict) => counts[verdict] > 0);
  return [
    search,
    operators,
    within,
    h("div.toggles", { role: "group", "aria-label": "Verdicts" }, verdicts.map(toggle)),
  ];
}

function groupHeading([{ place }, ...rest]) {
  const file = h("a.quiet", { href: toFile(place.file.path) }, place.file.path);
  return h(
    "h2.group",
    {},
    h("code", {}, functionName(place)),
    h("span.count", {}, number(rest.length + 1)),
    file,
  );
}

function mutantRow(mutant, onclick) {
  const texts = h("span.texts", {}, h("code", {}, mutant.change), h("code.quiet", {}, codeOf(mutant)));
  return h(
    "button.row",
    { type: "button", onclick },
    pill(mutant.verdict),
    h("span.quiet.number", {}, mutant.place.line),
    texts,
  );
}
