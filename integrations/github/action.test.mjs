// The action, with the real executable, against a mock of GitHub's API for issue comments.

import assert from "node:assert/strict";
import { execFile, execSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { executable, Project } from "../../browser/kit.js";

const BOT = { login: "github-actions[bot]", type: "Bot" };
const TOKENS = { writer: BOT, reader: BOT, personal: { login: "owner", type: "User" } };

function answer(comments, { method, url, headers }, body, root) {
  const [address, token] = [new URL(url, root), headers.authorization?.replace("Bearer ", "")];
  const [path, user] = [address.pathname, TOKENS[token]];
  const refusal = [403, { message: "Resource not accessible by integration" }];
  if (!user) return [401, { message: "Bad credentials" }];
  if (path === "/user") return user === BOT ? refusal : [200, user];
  // As on GitHub, a link names the repository by its number.
  if (method === "GET" && /^\/(repos\/shop\/till|repositories\/1)\/issues\/7\/comments$/.test(path)) {
    const size = Math.min(Number(address.searchParams.get("per_page") ?? 30), 100);
    const page = Number(address.searchParams.get("page") ?? 1);
    const link = (to, name) =>
      `<${root}/repositories/1/issues/7/comments?per_page=${size}&page=${to}>; rel="${name}"`;
    const last = Math.ceil(comments.length / size);
    const links = [
      page > 1 && link(page - 1, "prev"),
      page < last && link(page + 1, "next"),
      link(last, "last"),
    ];
    return [200, comments.slice((page - 1) * size, page * size), { link: links.filter(Boolean).join(", ") }];
  }
  if (token === "reader") return refusal;
  if (method === "POST" && path === "/repos/shop/till/issues/7/comments") {
    comments.push({ id: comments.length, user, body: body.body });
    return [201, comments.at(-1)];
  }
  const comment = comments[/^\/repos\/shop\/till\/issues\/comments\/(\d+)$/.exec(path)?.[1]];
  return method === "PATCH" && comment
    ? [200, Object.assign(comment, body)]
    : [404, { message: "Not Found" }];
}

test("it keeps one comment of its own, and a read-only token only costs the comment", async (context) => {
  const chatter = (id) => ({ id, user: { login: "reviewer", type: "User" }, body: "Looks good" });
  const comments = Array.from({ length: 230 }, (_, id) => chatter(id));
  const server = createServer(async (request, response) => {
    const body = request.method === "GET" ? {} : await json(request);
    const [status, result, headers] = answer(comments, request, body, root);
    response
      .writeHead(status, { "content-type": "application/json", ...headers })
      .end(JSON.stringify(result));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close());
  const root = `http://127.0.0.1:${server.address().port}`;

  const tests =
    "import os, till\ndef test_it():\n    assert 'INPUT_TOKEN' not in os.environ\n    till.total(2)\n";
  const project = new Project({ "till.py": "def total(a):\n    return a\n", "test_till.py": tests });
  const git = "git -c user.name=Test -c user.email=test@example.com";
  execSync(
    `git init -q .. && git add . && ${git} commit -qm base && git update-ref refs/remotes/origin/main HEAD`,
    {
      cwd: project.root,
    },
  );
  const [event, summary] = ["event.json", "summary.md"].map((name) => join(project.root, "../..", name));
  writeFileSync(event, JSON.stringify({ pull_request: { number: 7, base: { ref: "main" } } }));
  const act = (token) => {
    const env = {
      ...process.env,
      MUTANDIS_CACHE: project.cache,
      GITHUB_API_URL: root,
      GITHUB_EVENT_PATH: event,
      GITHUB_REPOSITORY: "shop/till",
      GITHUB_STEP_SUMMARY: summary,
      INPUT_ARGUMENTS: "--operators\narithmetic\n",
      INPUT_EXECUTABLE: executable,
      INPUT_TOKEN: token,
      "INPUT_WORKING-DIRECTORY": "my project",
    };
    const options = { env, cwd: join(project.root, "..") };
    return new Promise((done) =>
      execFile(process.execPath, [join(import.meta.dirname, "main.mjs")], options, (error, stdout) =>
        done({ status: error?.code ?? 0, stdout }),
      ),
    );
  };

  project.write("till.py", "def total(a):\n    return a + 1\n");
  const refused = await act("reader");
  assert.match(refused.stdout, /::warning::.*403.*read-only/);
  assert.match(readFileSync(summary, "utf8"), /\*\*Failed/);
  assert.deepEqual([refused.status, comments.length], [1, 230]);

  assert.equal((await act("writer")).status, 1);
  assert.match(comments[230].body, /\*\*Failed.*till\.py:2/s);
  // Someone's copy of the comment is theirs.
  const copy = comments[230].body;
  comments[3].body = copy;
  project.write("test_till.py", tests.replace("till.total(2)", "assert till.total(2) == 3"));
  assert.equal((await act("writer")).status, 0);
  assert.match(comments[230].body, /\*\*Passed/);
  assert.deepEqual([comments.length, comments[3].body], [231, copy]);

  await act("personal");
  project.write("till.py", "def total(a):\n    return a + 2\n");
  assert.equal((await act("personal")).status, 3);
  assert.match(comments[231].body, /did not finish/);
  assert.equal(comments.length, 232);
});
