// The other reports, each read by what its users would read it with.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import Ajv from "ajv";
import Ajv4 from "ajv-draft-04";
import addFormats from "ajv-formats";
import MarkdownIt from "markdown-it";
import { launch, nastyProject, repository, visit } from "./kit.js";

const ALL = "--report=html,stryker,pit-xml,sarif,github,gitlab,markdown,csv,badge";
const { project, file } = nastyProject();
const json = (name) => JSON.parse(project.output(name));
const own = (path) => readFileSync(join(repository, path), "utf8");
let [browser, log] = [];

before(async () => {
  log = project.run("run", "--operators=arithmetic,literal", ALL).stdout;
  browser = await launch();
});
after(() => browser.close());

function errorsOf(document, schema, Validator = Ajv) {
  const validator = addFormats(new Validator({ strict: false, logger: false, unicodeRegExp: false }));
  return validator.validate(JSON.parse(own(schema)), document) ? "" : validator.errorsText();
}

const unnoticed = () =>
  json("report.json").mutants.filter((mutant) => ["missed", "uncovered"].includes(mutant.verdict));

test("the Stryker export is valid, and its viewer marks the right characters", async () => {
  const schema = "node_modules/mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json";
  assert.equal(errorsOf(json("stryker.json"), schema), "");
  project.write(
    "mutandis-out/viewer.html",
    "<meta charset=utf-8><mutation-test-report-app></mutation-test-report-app>",
  );
  await visit(browser, project.address("viewer.html"), async (page) => {
    await page.addScriptTag({
      content: own("node_modules/mutation-testing-elements/dist/mutation-test-elements.js"),
    });
    await page
      .locator("mutation-test-report-app")
      .evaluate((app, report) => Object.assign(app, { report }), json("stryker.json"));
    await page.locator("mte-metrics-table").getByText(file).click();
    for (const { id, original } of unnoticed()) {
      const marked = page.locator(`span.mutant[data-mutant-id="${id}"]`);
      await marked.first().waitFor();
      assert.equal((await marked.allTextContents()).join(""), original);
    }
  });
});

test("SARIF is valid, and its regions are the mutants in the repository's files", () => {
  const schema = "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json";
  assert.equal(errorsOf(json("report.sarif"), schema, Ajv4), "");
  const shown = json("report.sarif").runs[0].results.map(({ locations, partialFingerprints }) => {
    const { artifactLocation, region } = locations[0].physicalLocation;
    const lines = readFileSync(
      join(project.root, "..", decodeURIComponent(artifactLocation.uri)),
      "utf8",
    ).split("\n");
    return [
      partialFingerprints["mutandisId/v1"],
      lines[region.startLine - 1].slice(region.startColumn - 1, region.endColumn - 1),
    ];
  });
  assert.deepEqual(
    shown.sort(),
    unnoticed()
      .map(({ id, original }) => [id, original])
      .sort(),
  );
});

test("mutations.xml and the badge are XML, with the elements that PIT writes", () =>
  visit(browser, project.address("report.html"), async (page) => {
    const read = (text) => {
      const root = new DOMParser().parseFromString(text, "text/xml").documentElement;
      const fields = (one) =>
        [...one.attributes, ...one.children].map((part) => [part.nodeName, part.textContent]);
      return [root.querySelector("parsererror"), root.nodeName, Array.from(root.children, fields)];
    };
    const [error, name, mutations] = await page.evaluate(read, project.output("mutations.xml"));
    assert.deepEqual([error, name, mutations.length], [null, "mutations", unnoticed().length]);
    const sum = Object.fromEntries(mutations[1]);
    const attributes = "detected status numberOfTestsRun";
    const children =
      "sourceFile mutatedClass mutatedMethod methodDescription lineNumber mutator indexes blocks";
    assert.equal(Object.keys(sum).join(" "), `${attributes} ${children} killingTest description`);
    assert.deepEqual(
      [sum.status, sum.sourceFile, sum.mutatedMethod, sum.lineNumber, sum.mutator],
      ["SURVIVED", file, "greet", "2", "org.pitest.mutationtest.engine.gregor.mutators.MathMutator"],
    );
    assert.deepEqual((await page.evaluate(read, project.output("badge.svg"))).slice(0, 2), [null, "svg"]);
    assert.match(project.output("badge.svg"), />0\.0%</);
  }));

test("Markdown gains no markup from the project, and is GitHub's summary too", () => {
  const html = new MarkdownIt({ html: true }).render(project.output("report.md"));
  const tags = new Set(Array.from(html.matchAll(/<([!\w]+)/g), (found) => found[1]));
  assert.equal([...tags].sort().join(" "), "code h2 h3 p strong table tbody td th thead tr");
  assert.ok(html.includes("<td><code>=1+1, ::&lt;b&gt;é|.py:2</code></td>"), html);
  assert.equal(project.output("summary"), project.output("report.md"));
});

test("annotations are escaped and ranked, and nothing else in the log is a command", () => {
  const commands = log.split("\n").filter((line) => /^\s*::/.test(line));
  assert.equal(commands.length, unnoticed().length);
  assert.ok(
    commands.every((line) => line.startsWith("::warning file=my project/=1+1%2C %3A%3A<b>é|.py,line=")),
  );
  assert.deepEqual(
    commands.slice(0, 2).map((line) => line.match(/in (\w+)\(\)/)[1]),
    ["greet", "idle"],
  );
  const issues = json("gitlab.json");
  assert.equal(new Set(issues.map((issue) => issue.fingerprint)).size, unnoticed().length);
  assert.deepEqual(issues[0].location, { path: `my project/${file}`, lines: { begin: 2 } });
});

test("no cell of the CSV starts as a formula does", () => {
  const reader = "import csv, json, sys; print(json.dumps(list(csv.reader(sys.stdin))))";
  const rows = JSON.parse(execFileSync("python3", ["-c", reader], { input: project.output("report.csv") }));
  assert.deepEqual(rows[0], ["file_name", "line_number", "new_op", "old_op", "mutation_type", "result"]);
  assert.deepEqual(rows[2], [`'${file}`, "2", "'-", "'+", "arithmetic", "missed"]);
  assert.ok(rows.flat().every((cell) => !/^\s*[=+@-]/.test(cell)));
});

test("the published schemas are those of the code, and fit a real report and real settings", () => {
  for (const name of ["report", "config"]) {
    assert.equal(
      own(`docs/schemas/${name}.json`),
      project.run("schema", name).stdout,
      "write it again with `mutandis schema`",
    );
  }
  assert.equal(errorsOf(json("report.json"), "docs/schemas/report.json"), "");
  const { origins: _, ...settings } = JSON.parse(project.run("config", "--format=json").stdout);
  assert.equal(errorsOf(settings, "docs/schemas/config.json"), "");
  assert.match(errorsOf({ treshold: 1 }, "docs/schemas/config.json"), /additional properties/);
});

test("`report` writes the same again, even after the sources have changed", () => {
  const names = [
    "report.html",
    "stryker.json",
    "mutations.xml",
    "report.sarif",
    "gitlab.json",
    "report.md",
    "report.csv",
    "badge.svg",
  ];
  const written = names.map(project.output);
  for (const name of names) project.write(`mutandis-out/${name}`, "");
  project.write(file, "syntax error");
  project.run("report", ALL);
  assert.deepEqual(names.map(project.output), written);
});
