// A project in a temporary folder, a run on it, and a browser that notes all that goes wrong.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const repository = join(import.meta.dirname, "..");
export const executable = process.env.MUTANDIS ?? join(repository, "target/debug/mutandis");

/** Text that means something in HTML, XML, Markdown, a spreadsheet or a CI log. */
export const NASTY = "</script><img src=x onerror=alert(1)><!-- ]]> | `a` [b](c) {0} %0A ::error::d \u001b";

/** It is a subfolder of its repository. The name of the file, of a test and an ignore's reason are all nasty. */
export function nastyProject() {
  const file = "=1+1, ::<b>é|.py";
  const code = `\ufeffdef greet(a, b):\r\n\treturn "😀é", a + b, '${NASTY}'\r\ndef idle(a):\r\n\treturn a - 1\r\ndef left(a): return a / 2`;
  const tests = `import pytest, runpy
@pytest.mark.parametrize("_", [0], ids=[${JSON.stringify(NASTY)}])
def test_greet(_): runpy.run_path(${JSON.stringify(file)})["greet"](1, 2)
`;
  const project = new Project({ [file]: code, "test_it.py": tests, "../.git/HEAD": "" });
  const listed = JSON.parse(project.run("list", "--operators=arithmetic", "--format=json").stdout);
  project.run("ignore", listed.mutants.at(-1).id, "--reason", NASTY);
  return { project, file };
}

export class Project {
  constructor(files) {
    const folder = mkdtempSync(join(tmpdir(), "mutandis-"));
    process.on("exit", () => rmSync(folder, { recursive: true }));
    [this.root, this.cache] = [join(folder, "repository/my project"), join(folder, "cache")];
    for (const [path, text] of Object.entries(files)) this.write(path, text);
  }

  write(path, text) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text);
  }

  output = (name) => readFileSync(join(this.root, "mutandis-out", name), "utf8");

  address = (name) => pathToFileURL(join(this.root, "mutandis-out", name)).href;

  run(...words) {
    const env = {
      ...process.env,
      MUTANDIS_CACHE: this.cache,
      GITHUB_STEP_SUMMARY: `${this.root}/mutandis-out/summary`,
    };
    const ran = spawnSync(executable, words, { cwd: this.root, env, encoding: "utf8", maxBuffer: Infinity });
    assert.ok([0, 1].includes(ran.status), ran.stderr);
    return ran;
  }
}

export const launch = () => chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });

/** Gives `use` the page at `address`, and fails if that logs an error or asks the network for anything. */
export async function visit(browser, address, use, options = {}) {
  const page = await browser.newPage({ offline: true, viewport: { width: 1360, height: 860 }, ...options });
  page.setDefaultTimeout(20_000);
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => /^(file|data):/.test(request.url()) || faults.push(request.url()));
  try {
    await page.goto(address);
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}
