// Keeping one comment on a pull request, through GitHub's REST API.

import { createHash } from "node:crypto";

const LONGEST_COMMENT = 65536;
const SLOWEST_ANSWER = 30_000;

export class Refusal extends Error {
  constructor(status, message) {
    super(`GitHub answered ${status}, ${message}`);
    this.status = status;
  }
}

export class Api {
  constructor(root, token) {
    this.root = root;
    this.token = token;
  }

  async call(method, path, body) {
    const response = await fetch(`${this.root}${path}`, {
      method,
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(SLOWEST_ANSWER),
      headers: {
        accept: "application/vnd.github+json",
        authorization: `Bearer ${this.token}`,
        "content-type": "application/json",
        "user-agent": "mutandis",
        "x-github-api-version": "2022-11-28",
      },
    });
    if (!response.ok) {
      const { message } = await response.json().catch(() => ({ message: response.statusText }));
      throw new Refusal(response.status, message);
    }
    return response;
  }

  // The items of all pages. The token goes to no other server, whatever a link says.
  async *list(first) {
    for (let path = first; path; ) {
      const response = await this.call("GET", path);
      yield* await response.json();
      const next = /<([^>]+)>;\s*rel="next"/.exec(response.headers.get("link") ?? "")?.[1];
      path = next?.startsWith(`${this.root}/`) && next.slice(this.root.length);
    }
  }
}

// Anyone can copy the marker into a comment, so the author counts too. A workflow's or an app's token has no user.
async function authorship(api) {
  try {
    const { login } = await (await api.call("GET", "/user")).json();
    return (comment) => comment.user?.login === login;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return (comment) => comment.user?.type === "Bot";
  }
}

// `name` tells apart the comments of several projects or settings on one pull request.
export async function setComment(api, repository, number, name, text) {
  const marker = `<!-- mutandis ${createHash("sha256").update(name).digest("hex").slice(0, 12)} -->`;
  const whole = `${marker}\n${text}`;
  const body =
    whole.length > LONGEST_COMMENT ? whole.slice(0, whole.lastIndexOf("\n", LONGEST_COMMENT)) : whole;
  const [isOurs, issues] = [await authorship(api), `/repos/${repository}/issues`];
  for await (const comment of api.list(`${issues}/${number}/comments?per_page=100`)) {
    if (isOurs(comment) && comment.body?.startsWith(marker)) {
      return api.call("PATCH", `${issues}/comments/${comment.id}`, { body });
    }
  }
  return api.call("POST", `${issues}/${number}/comments`, { body });
}
