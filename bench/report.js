// Times the HTML report of a run with 50,000 mutants.

import { statSync } from "node:fs";
import { launch, Project, visit } from "../browser/kit.js";

const [FILES, FUNCTIONS] = [500, 50];
const VERDICTS = ["missed", "uncovered", "timeout", ...Array(12).fill("caught")];

const code = (file) =>
  Array.from(
    { length: FUNCTIONS },
    (_, at) => `def f${file}_${at}(a, b):\n    """Weighs a by b."""\n    return a + b * ${at}\n\n\n`,
  );
const paths = Array.from({ length: FILES }, (_, file) => [
  `src/area${file % 12}/part${file % 60}/m${file}.py`,
  code(file).join(""),
]);
const project = new Project({ ...Object.fromEntries(paths), "test_it.py": "def test_it(): pass" });

// The mutants are real. Judging them would take long, so their verdicts are made up.
project.run("run", "--operators=arithmetic");
const report = JSON.parse(project.output("report.json"));
report.summary.uncovered = 0;
for (const [at, mutant] of report.mutants.entries()) {
  const tests = [0, 1, 2].map((own) => `tests/test_part${at % 60}.py::test_case_${(at >> 3) + own}`);
  const verdict = VERDICTS[at % VERDICTS.length];
  Object.assign(mutant, {
    verdict,
    covering_tests: 3,
    covered_by: tests,
    caught_by: verdict === "caught" ? tests[0] : null,
  });
  report.summary[verdict] += 1;
}
project.write("mutandis-out/report.json", JSON.stringify(report));

let started = performance.now();
function lap(what) {
  console.log(`${what}: ${((performance.now() - started) / 1000).toFixed(2)} s`);
  started = performance.now();
}
project.run("report");
const megabytes = (statSync(new URL(project.address("report.html"))).size / 1e6).toFixed(1);
lap(`Writing ${megabytes} MB for ${report.mutants.length} mutants`);

const browser = await launch();
await visit(browser, "data:,", async (page) => {
  started = performance.now();
  await page.goto(project.address("report.html"));
  await page.locator(".tile").first().waitFor();
  await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
  lap("Opening, until the overview is painted");
  await page.locator("#to-list").click();
  await page.locator(".row").first().waitFor();
  lap("The list of misses");
  await page.getByLabel("Search").fill("f499_");
  await page.locator(".group", { hasText: "f499_" }).first().waitFor();
  lap("A search");
  await page.locator(".row").first().click();
  await page.keyboard.press("s");
  await page.locator("mark.chosen").waitFor();
  lap("A mutant, and then its source");
});
await browser.close();
