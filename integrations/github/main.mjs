// The GitHub Action: it runs Mutandis, comments on the pull request, and ends with Mutandis's status.

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Api, Refusal, setComment } from "./comment.mjs";

const input = (name) => (process.env[`INPUT_${name.toUpperCase()}`] ?? "").trim();

function say(level, message) {
  console.log(
    `::${level}::${message.replaceAll("%", "%25").replaceAll("\r", "%0D").replaceAll("\n", "%0A")}`,
  );
}

// The project's build and tests inherit this environment, and must not get the job's tokens from it.
function mutandis(words, stdio) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(INPUT|ACTIONS_(RUNTIME|CACHE|RESULTS))_/.test(name)),
  );
  const [executable, cwd] = [input("executable") || "mutandis", input("working-directory") || "."];
  const program = executable.includes("/") ? resolve(executable) : executable;
  const ran = spawnSync(program, words, { cwd, env, stdio, encoding: "utf8" });
  if (ran.error) {
    say(
      "error",
      `Cannot start ${executable} in ${cwd}: ${ran.error.message}. Install Mutandis in an earlier step.`,
    );
    process.exit(2);
  }
  return ran;
}

// A run that could not judge leaves the last report as it was, so that report must not be posted.
function summary(status, given) {
  if (status !== 0 && status !== 1) {
    const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: run } = process.env;
    const log = `[The job's log](${server}/${repository}/actions/runs/${run})`;
    return `## Mutation testing did not finish\n\nMutandis ended with status ${status}. ${log} says why.\n`;
  }
  const written = mutandis(
    ["report", ...given, "--report=markdown", "--format=json"],
    ["ignore", "pipe", "inherit"],
  );
  const report = resolve(input("working-directory"), JSON.parse(written.stdout)[0]);
  return readFileSync(join(dirname(report), "report.md"), "utf8");
}

const { pull_request: request } = JSON.parse(readFileSync(process.env.GITHUB_EVENT_PATH, "utf8"));
const given = input("arguments")
  .split("\n")
  .map((line) => line.trim())
  .filter(Boolean);
const isGiven = (flag) => given.some((word) => word === flag || word.startsWith(`${flag}=`));
const since = request && !isGiven("--since") ? [`--since=origin/${request.base.ref}`] : [];
const status = mutandis(["run", ...given, ...since, "--report=html,github"], "inherit").status ?? 130;
process.exitCode = status;

if (request) {
  const api = new Api(process.env.GITHUB_API_URL, input("token"));
  const name = [input("working-directory") || ".", ...given].join(" ");
  const kept = given.filter((word, at) => !word.startsWith("--format") && given[at - 1] !== "--format");
  try {
    await setComment(api, process.env.GITHUB_REPOSITORY, request.number, name, summary(status, kept));
  } catch (error) {
    const isReadOnly = error instanceof Refusal && [403, 404].includes(error.status);
    const advice = isReadOnly ? " The token may be read-only, as it is for a pull request from a fork." : "";
    say("warning", `The report is in the job's summary, and not in a comment: ${error.message}.${advice}`);
  }
}
